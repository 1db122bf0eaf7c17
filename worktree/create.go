package worktree

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"amux/internal/lock"
)

// New describes a worktree to create.
type New struct {
	Path, Branch string // with no branch, its HEAD is detached
	Commit       string // where the branch starts, or stands if it exists
	exists       bool   // check the branch out instead of creating it
}

// register serialises changes to the list of worktrees, across processes: git reads that
// list without a lock and fails on an entry that is half written.
func (r Repo) register(ctx context.Context, change func() error) error {
	release, err := lock.Dir(ctx, string(r))
	if err != nil {
		return err
	}
	defer release()
	return change()
}

// Create does what `git worktree add` in from would do for each tree, all at one commit, but fills them in parallel,
// and copies in the ignored files that the checkout's .worktreeinclude lists.
// After an error the caller removes them.
func (r Repo) Create(ctx context.Context, from Dir, trees []New) error {
	files, err := from.Top().included(ctx)
	if err != nil {
		return err
	}
	return r.create(ctx, from.git, trees, func(d Dir) error { return d.copyIn(from.Top(), files) })
}

func (r Repo) create(ctx context.Context, git func(context.Context, ...string) (string, error), trees []New, add func(Dir) error) error {
	hooks := sync.OnceValues(func() (string, error) { return checkoutHooks(ctx, git) })
	group, ctx := errgroup.WithContext(ctx)
	registered := make(chan New, len(trees))
	group.Go(func() error {
		defer close(registered)
		return r.register(ctx, func() error {
			var branches []string
			for _, tree := range trees {
				if tree.Branch != "" && !tree.exists {
					branches = append(branches, tree.Branch)
				}
			}
			if len(branches) > 0 { // in one call, where git would start a process for each
				if err := r.CreateBranches(ctx, trees[0].Commit, branches); err != nil {
					return fmt.Errorf("create the branches: %w", err)
				}
			}
			for _, tree := range trees {
				args := []string{tree.Path, tree.Branch}
				if tree.Branch == "" {
					args = []string{"--detach", tree.Path, tree.Commit}
				}
				if _, err := git(ctx, append([]string{"worktree", "add", "--quiet", "--no-checkout"}, args...)...); err != nil {
					return fmt.Errorf("create worktree %s: %w", tree.Path, err)
				}
				registered <- tree
			}
			return nil
		})
	})
	for range min(len(trees), runtime.NumCPU()) {
		group.Go(func() error {
			for tree := range registered {
				path, err := hooks()
				if err == nil {
					err = tree.fill(ctx, add, path)
				}
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// checkoutHooks is the directory of the hooks, or "" if none runs after a checkout.
func checkoutHooks(ctx context.Context, git func(context.Context, ...string) (string, error)) (string, error) {
	// git looks for it where it was started: a relative core.hooksPath may name an ignored directory.
	dir, err := git(ctx, "rev-parse", "--path-format=absolute", "--git-path", "hooks")
	if _, missing := os.Stat(filepath.Join(dir, "post-checkout")); err != nil || missing == nil {
		return dir, err
	}
	if configured, _ := git(ctx, "config", "--get-regexp", `^hook\.`); configured != "" { // newer versions also take hooks from there
		return dir, nil
	}
	return "", nil
}

func (tree New) fill(ctx context.Context, add func(Dir) error, hooks string) error {
	dir := Dir(tree.Path)
	// Unlike reset, this does not lock the branch, so a kill leaves no lock outside the worktree's own directory.
	if _, err := dir.git(ctx, "read-tree", "--reset", "-u", noRecursion, "HEAD"); err != nil {
		return fmt.Errorf("check out %s: %w", tree.Path, err)
	}
	if err := add(dir); err != nil || hooks == "" {
		return err
	}
	// --no-checkout skips this hook, which repositories rely on.
	none := strings.Repeat("0", len(tree.Commit))
	if _, err := dir.git(ctx, "-c", "core.hooksPath="+hooks, "hook", "run", "--ignore-missing", "post-checkout", "--", none, tree.Commit, "1"); err != nil {
		return fmt.Errorf("run the post-checkout hook in %s: %w", tree.Path, err)
	}
	return nil
}

// SetAside renames a branch and moves its worktree, if it has one, to free both names.
func (r Repo) SetAside(ctx context.Context, branch, newBranch string, dir, newDir Dir) error {
	return r.register(ctx, func() error {
		var err error
		if dir != "" {
			err = r.move(ctx, dir, newDir)
		}
		if err == nil {
			err = r.finish(ctx, "", "branch", "--move", branch, newBranch)
		}
		return err
	})
}

// CheckedOut maps each branch that a worktree has checked out to that worktree's path.
func (r Repo) CheckedOut(ctx context.Context) (map[string]string, error) {
	where := map[string]string{}
	return where, r.register(ctx, func() error {
		out, err := r.git(ctx, "worktree", "list", "--porcelain", "-z")
		var path string
		for _, line := range splitNUL(out) {
			if p, ok := strings.CutPrefix(line, "worktree "); ok {
				path = p
			} else if branch, ok := strings.CutPrefix(line, "branch refs/heads/"); ok {
				where[branch] = path
			}
		}
		return err
	})
}
