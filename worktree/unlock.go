package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// tableWait is how long git is told to wait for a reftable, which has one lock for all branches. Its own default is 100 ms.
const tableWait = 10 * time.Second

// lockPoll paces a wait for a lock to go, which nothing announces.
const lockPoll = 50 * time.Millisecond

// tableLock is that lock in a git directory. A linked worktree has a table of its own, for its HEAD.
func tableLock(gitDir string) string { return filepath.Join(gitDir, "reftable", "tables.list.lock") }

// branchLock is the lock of one branch, where refs are files.
func (r Repo) branchLock(branch string) string {
	return filepath.Join(string(r), "refs", "heads", branch+".lock")
}

// Unlock removes the locks that a killed git left in a worktree. The caller knows that no other git is at work there.
func (d Dir) Unlock(ctx context.Context, repo Repo, branch string) error {
	admin, err := d.AdminDir(ctx)
	if err != nil {
		return err
	}
	if branch != "" {
		_ = os.Remove(repo.branchLock(branch))
		if shared := tableLock(string(repo)); diedWith(ctx, shared, tableLock(admin)) {
			_ = os.Remove(shared)
		}
	}
	_ = os.Remove(tableLock(admin))
	entries, err := os.ReadDir(admin)
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".lock") {
			_ = os.Remove(filepath.Join(admin, entry.Name()))
		}
	}
	return err
}

// diedWith reports whether a lock that any git may hold belongs to the killed one that left dead, which takes both to move its branch.
// A lock names no owner, so it must have been taken at about the same time, and outlast the wait for a living holder.
func diedWith(ctx context.Context, shared, dead string) bool {
	first, err := os.Stat(shared)
	left, leftErr := os.Stat(dead)
	return err == nil && leftErr == nil && first.ModTime().Sub(left.ModTime()).Abs() <= tableWait && stands(ctx, shared, first)
}

// stands reports whether a lock is still the one first seen when that is tableWait old.
func stands(ctx context.Context, lock string, first os.FileInfo) bool {
	return outlasts(ctx, min(time.Until(first.ModTime().Add(tableWait)), tableWait), func() bool {
		now, err := os.Stat(lock)
		return err == nil && os.SameFile(first, now) && now.ModTime().Equal(first.ModTime())
	})
}

// outlasts reports whether a lock is held all through a wait. A wait that is cut short proves nothing.
func outlasts(ctx context.Context, wait time.Duration, held func() bool) bool {
	for began := time.Now(); ctx.Err() == nil && held(); time.Sleep(lockPoll) {
		if time.Since(began) >= wait {
			return true
		}
	}
	return false
}

// nameTableLock adds the file to git's complaint about a locked reftable, which names none.
func (d Dir) nameTableLock(err error) error {
	if err == nil || !strings.Contains(err.Error(), "cannot lock references") {
		return err
	}
	top := d.Top()
	for _, lock := range []string{tableLock(string(d)), tableLock(string(top.Repo())), tableLock(top.follow(".git"))} {
		if _, missing := os.Stat(lock); missing == nil && filepath.IsAbs(lock) {
			return fmt.Errorf("%w; if no git is running, a killed one left %s, so delete that and try again", err, lock)
		}
	}
	return err
}
