package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"

	"amux/internal/proc"
)

// move renames a worktree within its directory, or forgets it if it is gone. After a kill it can be repeated.
// The caller holds the list of worktrees.
//
// git is not asked to: it refuses a worktree that has ever checked out a submodule.
func (r Repo) move(ctx context.Context, from, to Dir) error {
	if from.Exists() {
		if err := os.Rename(string(from), string(to)); err != nil {
			return err
		}
	} else if !to.Exists() {
		if err := r.SpareAbsent(ctx, string(from)); err != nil {
			return err
		}
		return r.unregister([]string{string(from)})
	}
	admin := to.follow(".git")
	for _, module := range modules(admin) {
		if err := module.repoint(ctx, from, to); err != nil {
			return fmt.Errorf("move the submodule of %s: %w", module, err)
		}
	}
	// `git worktree repair` would look at the user's own worktrees too.
	link, err := retarget(admin, Dir(admin).read("gitdir"), from, to)
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(admin, "gitdir"), []byte(link+"\n"), 0o644)
}

// repoint tells a submodule's repository that its checkout has moved with the worktree.
func (r Repo) repoint(ctx context.Context, from, to Dir) error {
	config := []string{"config", "--file", filepath.Join(string(r), "config"), "core.worktree"}
	checkout, err := to.git(ctx, config...)
	if proc.ExitCode(err) == 1 { // it has none
		return nil
	} else if err != nil {
		return err
	}
	if checkout, err = retarget(string(r), checkout, from, to); err == nil {
		_, err = to.git(ctx, append(config, checkout)...)
	}
	return err
}

// retarget follows the move in one of git's pointers, which may be relative to base.
func retarget(base, pointer string, from, to Dir) (string, error) {
	parent, target := Real(filepath.Dir(string(from))), pointer
	if !filepath.IsAbs(pointer) {
		target = filepath.Join(Real(base), pointer)
	}
	rest, inside := strings.CutPrefix(target, filepath.Join(parent, filepath.Base(string(from)))+"/")
	if !inside {
		return pointer, nil
	}
	if target = filepath.Join(parent, filepath.Base(string(to)), rest); filepath.IsAbs(pointer) {
		return target, nil
	}
	return filepath.Rel(Real(base), target)
}
