package grid

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"amux/agents"
	"amux/internal/lock"
	"amux/sandbox"
	"amux/worktree"
)

// slot is the nth choice for a task's part of a path or a branch: TASK, then TASK+2 and so on.
func slot(t agents.Task, n int) string {
	if n == 1 {
		return t.Name
	}
	return fmt.Sprintf("%s+%d", t.Name, n)
}

// place finds the task a branch prefix and a directory that no other socket, repository or store has.
func (k Keeper) place(ctx context.Context, t *agents.Task, branches map[string]worktree.Tip) error {
	others, err := agents.TasksNamed(k.DB, t.Workspace)
	if err != nil {
		return err
	}
	for n, free := 1, false; !free; n++ {
		t.Branch = path.Join("amux", t.Workspace, slot(*t, n), "integration")
		if free, err = k.freeBranch(ctx, *t, others, branches); err != nil {
			return err
		}
	}
	return k.pickDir(t, others)
}

func (k Keeper) pickDir(t *agents.Task, others []agents.Task) error {
	root := filepath.Dir(k.State.Worktrees(t.Workspace))
	if err := os.MkdirAll(root, 0o700); err != nil {
		return err
	}
	root, err := filepath.EvalSymlinks(root) // git records real paths
	if err != nil {
		return err
	}
	for n := 1; ; n++ {
		dir := filepath.Join(root, t.Workspace, slot(*t, n))
		t.Worktree = filepath.Join(dir, "_integration")
		taken := slices.ContainsFunc(others, func(o agents.Task) bool {
			return o.Phase != agents.Cleaned && filepath.Dir(o.Worktree) == dir && (o.Socket != t.Socket || o.Repo != t.Repo)
		})
		if !taken && !worktree.Dir(t.Worktree).Exists() {
			return nil
		}
	}
}

// freeBranch sets aside the integration branch and worktree that an earlier task of the same name left,
// so that t starts afresh. It reports false if they are someone else's.
func (k Keeper) freeBranch(ctx context.Context, t agents.Task, others []agents.Task, branches map[string]worktree.Tip) (bool, error) {
	var old agents.Task // the last to have the prefix
	for _, o := range others {
		if o.Repo == t.Repo && path.Dir(o.Branch) == path.Dir(t.Branch) {
			old = o
			if o.Socket != t.Socket && o.Phase != agents.Cleaned {
				return false, nil
			}
		}
	}
	if branches[t.Branch].Commit == "" {
		return true, nil
	}

	// The new names are recorded before the move, so a record whose branch is missing is a move to finish.
	suffix := strings.TrimPrefix(old.Branch, t.Branch)
	from := worktree.Dir(strings.TrimSuffix(old.Worktree, suffix))
	if old.Phase == agents.Cleaned {
		from = "" // the path may be another's by now
	}
	if suffix != "" && branches[old.Branch].Commit != "" {
		old, suffix, from = agents.Task{}, "", "" // that one is aside already, and amux did not make this branch
	}
	for n := 1; suffix == ""; n++ {
		if s := fmt.Sprintf("-%d", n); branches[t.Branch+s].Commit == "" && (from == "" || !(from + worktree.Dir(s)).Exists()) {
			suffix, old.Branch, old.Worktree = s, old.Branch+s, old.Worktree+s
		}
	}
	if old.ID != "" {
		release, err := lock.Try(k.Run().MergeLock(old.ID))
		if release == nil {
			return false, cmp.Or(err, fmt.Errorf("the earlier %s is still merging; wait for `amux integrate %s %s --status` to settle, or pick another task name", t, t.Workspace, t.Name))
		}
		defer release()
	}
	repo := worktree.Repo(t.Repo)
	where, err := repo.CheckedOut(ctx)
	at := where[t.Branch]
	ours := from != "" && (at == string(from) || at == old.Worktree)
	if err != nil || at != "" && !ours {
		return false, err
	}
	if old.ID != "" {
		if err := old.Save(k.DB); err != nil {
			return false, err
		}
	}
	if err := repo.SetAside(ctx, t.Branch, t.Branch+suffix, from, worktree.Dir(old.Worktree)); err != nil {
		return false, fmt.Errorf("set the earlier %s aside: %w; pick another task name", t, err)
	}
	kept := fmt.Sprintf("%s starts afresh; its earlier work is kept on %s and the agents' branches beside it", t, t.Branch+suffix)
	if from != "" {
		kept += ", and in the worktrees under " + filepath.Dir(old.Worktree)
	}
	k.Say(kept)
	return true, nil
}

// Reopen gives a task its integration worktree again if that is gone.
func (k Keeper) Reopen(ctx context.Context, t *agents.Task) error {
	if t.Phase == agents.Cleaned {
		if err := k.reclaim(ctx, t); err != nil {
			return err
		}
	}
	ctx = sandbox.Wary(ctx, *t)
	return worktree.Repo(t.Repo).Reopen(ctx, t.Branch, t.Worktree)
}

// reclaim finds a cleaned task a directory, since another may have taken the one it had.
func (k Keeper) reclaim(ctx context.Context, t *agents.Task) error {
	release, err := k.lockNames(ctx)
	if err != nil {
		return err
	}
	defer release()
	others, err := agents.TasksNamed(k.DB, t.Workspace)
	if err != nil {
		return err
	}
	if err := k.pickDir(t, others); err != nil {
		return err
	}
	t.Phase = agents.Ended
	return t.Save(k.DB)
}
