package worktree

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// unfinished is the suffix of a file that lies beside a worktree while Reopen fills it.
// Without it, the half checkout that a kill leaves would pass for someone's deletions.
const unfinished = ".unfinished"

// whole reports whether the worktree is there and was checked out to the end.
func (d Dir) whole() bool { return d.Exists() && !(d + unfinished).Exists() }

// Reopen checks a branch out again if its worktree is gone.
func (r Repo) Reopen(ctx context.Context, branch, path string) error {
	if Dir(path).whole() {
		return nil
	}
	tips, err := r.Branches(ctx, branch)
	if err != nil {
		return err
	}
	if tips[branch].Commit == "" {
		return fmt.Errorf("the worktree %s and its branch %s are both gone; start a new task with `amux spg`", path, branch)
	}
	if err := r.Remove(ctx, []string{path}); err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path+unfinished, nil, 0o600)); err != nil {
		return err
	}
	if err := r.create(ctx, r.git, []New{{Path: path, Branch: branch, Commit: tips[branch].Commit, exists: true}}, func(Dir) error { return nil }); err != nil {
		return errors.Join(err, r.Remove(context.WithoutCancel(ctx), []string{path}))
	}
	return os.Remove(path + unfinished)
}
