package worktree

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// lockGrace is how long a git that has been told to end gets to remove its own locks.
const lockGrace = 5 * time.Second

// Change runs amux's own git commands in a worktree that others use too. git does not always remove its locks when it is
// ended, so if the last Change was cut off, the locks that outlast lockGrace are taken for its own and removed.
func (d Dir) Change(ctx context.Context, repo Repo, branch string, commands func() error) error {
	admin := d.follow(".git")
	mark := filepath.Join(admin, "amux-at-work")
	err := os.Mkdir(mark, 0o700)
	if errors.Is(err, fs.ErrExist) {
		locked := func() bool {
			locks, _ := fs.Glob(os.DirFS(admin), "*.lock") // the pattern is valid
			return len(locks) > 0 || Dir(tableLock(admin)).Exists() || Dir(repo.branchLock(branch)).Exists()
		}
		if err = nil; outlasts(ctx, lockGrace, locked) { // or Unlock could only take one that a living git has made since
			err = d.Unlock(ctx, repo, branch)
		}
	}
	if err != nil {
		return err
	}
	if err = commands(); ctx.Err() != nil {
		return err
	}
	return cmp.Or(err, os.Remove(mark))
}

// UndoMerge takes back a killed merge of commit. Someone may have worked there since, so it first saves
// whatever is uncommitted under name. It returns that ref, even with an error, or "" if there was nothing to save.
func (d Dir) UndoMerge(ctx context.Context, commit, name string) (ref string, err error) {
	status, err := d.Status(ctx)
	doomed, listErr := d.inTheWay(ctx, commit)
	var unseen Work
	if err = cmp.Or(err, listErr, d.overlooked(ctx, &unseen)); err != nil {
		return "", err
	}
	// Rewind removes these even if git ignores them, and Save takes an ignored file only from the index.
	changed := setOf(status.Changed)
	ignored := slices.DeleteFunc(doomed, func(file string) bool { return changed[file] })
	if err = d.track(ctx, nil, ignored); err == nil && len(status.Changed)+len(ignored)+len(unseen.Hidden) > 0 {
		ref, err = d.Save(ctx, name)
	}
	if err != nil {
		return "", err
	}
	return ref, d.Rewind(ctx, commit)
}

// MakeWay removes the untracked files that a merge of commit would overwrite, if they are copies.
// A copy may have been edited, so it first saves the worktree, and returns the ref as UndoMerge does.
func (d Dir) MakeWay(ctx context.Context, commit, name string, isCopy func(file string) bool) (ref string, err error) {
	status, err := d.Status(ctx)
	doomed, listErr := d.inTheWay(ctx, commit)
	untracked := setOf(status.Untracked())
	doomed = slices.DeleteFunc(doomed, func(file string) bool { return !untracked[file] || !isCopy(file) })
	if err = cmp.Or(err, listErr); err != nil || len(doomed) == 0 {
		return "", err
	}
	root, err := os.OpenRoot(string(d))
	if err != nil {
		return "", err
	}
	defer root.Close()
	ref, err = d.Save(ctx, name)
	for i := 0; i < len(doomed) && err == nil; i++ {
		err = root.Remove(doomed[i])
	}
	return ref, err
}
