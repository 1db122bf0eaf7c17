package worktree

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"amux/internal/proc"
)

// Newer versions of git take packed-refs.lock in passing in these commands, and leave it if they are ended at that instant.
// No branch of the repository can then be deleted, and the lock names no owner.
var packedTakers = []string{"commit", "merge", "reset", "switch"}

const (
	// takerMark is a link in a worktree's git directory. It names the amux that runs such a command there, and stays if that is cut off.
	takerMark = "amux-git"
	// takerSpan is how long after its mark a lock may be that command's.
	takerSpan = time.Minute
)

// markTaker marks a linked worktree if the command is one of packedTakers. The function that it returns takes the command's error.
func (d Dir) markTaker(ctx context.Context, args []string) func(error) {
	if !slices.Contains(packedTakers, subcommand(args)) || d.read(".git") == "" {
		return func(error) {}
	}
	admin := Dir(d.follow(".git"))
	Repo(admin.follow("commondir")).unlockPacked(ctx)
	mark := filepath.Join(string(admin), takerMark)
	// Without a mark, a lock is only left for a person to delete.
	_ = os.Remove(mark)
	_ = os.Symlink(string(proc.Identify(os.Getpid())), mark)
	return func(err error) {
		if _ = os.Remove(mark); err != nil && proc.ExitCode(err) < 0 {
			_ = os.Symlink("ended", mark)
		}
	}
}

// subcommand is the first of git's arguments that is neither an option nor the value of -c.
func subcommand(args []string) string {
	for i, arg := range args {
		if !strings.HasPrefix(arg, "-") && (i == 0 || args[i-1] != "-c") {
			return arg
		}
	}
	return ""
}

// unlockPacked removes a packed-refs.lock that dates from a command that was cut off, and outlasts the wait for a living holder.
// Those commands write no packed-refs.new, so a lock with one is another git's.
func (r Repo) unlockPacked(ctx context.Context) {
	lock := filepath.Join(string(r), "packed-refs.lock")
	taken, err := os.Stat(lock)
	if err != nil {
		return
	}
	admins, _ := fs.Glob(os.DirFS(string(r)), "worktrees/*") // the pattern is valid
	cutOff := func(admin string) bool {
		mark := filepath.Join(string(r), admin, takerMark)
		made, err := os.Lstat(mark)
		owner, linkErr := os.Readlink(mark)
		return err == nil && linkErr == nil && !proc.ID(owner).Alive() && taken.ModTime().Sub(made.ModTime()).Abs() <= takerSpan
	}
	if slices.ContainsFunc(admins, cutOff) && stands(ctx, lock, taken) && !Dir(filepath.Join(string(r), "packed-refs.new")).Exists() {
		_ = os.Remove(lock)
	}
}
