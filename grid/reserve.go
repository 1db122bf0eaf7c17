package grid

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"amux/agents"
	"amux/internal/lock"
	"amux/internal/store"
	"amux/worktree"
)

// reserve picks the task's branches, paths and names and stores them, before any of them exists.
func (k Keeper) reserve(ctx context.Context, t *agents.Task, s Spawn) ([]agents.Agent, error) {
	// Sockets share the names and the worktree directory.
	release, err := lock.Exclusive(ctx, filepath.Join(string(k.State), "run", "names.lock"))
	if err != nil {
		return nil, err
	}
	defer release()

	var branches map[string]worktree.Tip
	if t.Base != "" {
		if branches, err = worktree.Repo(t.Repo).Branches(ctx, "amux/"+t.Workspace); err != nil {
			return nil, err
		}
		if err := k.place(ctx, t, branches); err != nil {
			return nil, err
		}
	}
	branchOf := func(name string) string { return path.Join(path.Dir(t.Branch), name) }
	dirOf := func(name string) string { return filepath.Join(filepath.Dir(t.Worktree), name) }
	names, err := agents.PickNames(k.DB, len(s.Shape.Cells), func(name string) bool {
		return t.Branch != "" && (branches[branchOf(name)].Commit != "" || worktree.Dir(dirOf(name)).Exists())
	})
	if err != nil {
		return nil, err
	}
	team := make([]agents.Agent, len(names))
	for i, spec := range s.Shape.Cells {
		a := agents.Agent{
			ID: agents.NewID(), TaskID: t.ID, Name: names[i], Label: s.Shape.label(i), Workspace: t.Workspace, Task: t.Name,
			Command: spec.Command, Provider: spec.Provider, Model: spec.Model, Effort: spec.Effort, Access: s.Access, Dir: t.Dir,
		}
		if spec.Raw() {
			a.Access = agents.Inherit // its flags are the user's
		}
		if t.Branch != "" {
			a.Branch, a.Worktree, a.Dir = branchOf(a.Name), dirOf(a.Name), dirOf(a.Name)
		}
		team[i] = a
	}
	return team, k.DB.Tx(func(tx store.Querier) error {
		err := t.Save(tx)
		for i := 0; i < len(team) && err == nil; i++ {
			err = team[i].Save(tx)
		}
		return err
	})
}

// place finds the task a directory and a branch prefix that are its own: TASK, or TASK+2 and so on
// where another socket, repository or store has that one.
func (k Keeper) place(ctx context.Context, t *agents.Task, branches map[string]worktree.Tip) error {
	root := k.State.Worktrees(t.Workspace)
	if err := os.MkdirAll(filepath.Dir(root), 0o700); err != nil {
		return err
	}
	parent, err := filepath.EvalSymlinks(filepath.Dir(root)) // git records real paths
	if err != nil {
		return err
	}
	others, err := agents.TasksNamed(k.DB, t.Workspace)
	if err != nil {
		return err
	}
	for n, slot := 2, t.Name; ; n, slot = n+1, fmt.Sprintf("%s+%d", t.Name, n) {
		t.Branch, t.Worktree = path.Join("amux", t.Workspace, slot, "integration"), filepath.Join(parent, t.Workspace, slot, "_integration")
		mine := func(o agents.Task) bool { return o.Socket == t.Socket && o.Repo == t.Repo }
		if slices.ContainsFunc(others, func(o agents.Task) bool {
			return !mine(o) && o.Phase != agents.Cleaned && (filepath.Dir(o.Worktree) == filepath.Dir(t.Worktree) || o.Repo == t.Repo && o.Branch == t.Branch)
		}) {
			continue
		}
		known := slices.ContainsFunc(others, func(o agents.Task) bool { return mine(o) && o.Worktree == t.Worktree && o.Phase != agents.Cleaned })
		exists := worktree.Dir(t.Worktree).Exists()
		if branches[t.Branch].Commit == "" {
			if exists {
				continue
			}
			return nil
		}
		where, err := worktree.Repo(t.Repo).CheckedOut(ctx)
		if err != nil {
			return err
		}
		if at := where[t.Branch]; exists && !known || at != "" && at != t.Worktree {
			continue
		}
		return k.setAside(ctx, *t, others, branches)
	}
}

// setAside frees the integration branch and worktree that an earlier task of the same name left, so that t starts afresh.
func (k Keeper) setAside(ctx context.Context, t agents.Task, earlier []agents.Task, branches map[string]worktree.Tip) error {
	suffix := "-1"
	for n := 2; branches[t.Branch+suffix].Commit != "" || worktree.Dir(t.Worktree+suffix).Exists(); n++ {
		suffix = fmt.Sprintf("-%d", n)
	}
	// Recorded first: if the move is interrupted, the next try picks the same suffix and finishes it.
	for _, old := range earlier {
		if old.Repo == t.Repo && old.Branch == t.Branch {
			old.Branch, old.Worktree = old.Branch+suffix, old.Worktree+suffix
			if err := old.Save(k.DB); err != nil {
				return err
			}
		}
	}
	err := worktree.Repo(t.Repo).SetAside(ctx, t.Branch, t.Branch+suffix, worktree.Dir(t.Worktree), worktree.Dir(t.Worktree+suffix))
	if err != nil {
		return fmt.Errorf("set the earlier %s aside: %w; pick another task name", t, err)
	}
	kept := fmt.Sprintf("%s starts afresh; its earlier work is kept on %s and the agents' branches beside it", t, t.Branch+suffix)
	if dir := worktree.Dir(filepath.Dir(t.Worktree)); dir.Exists() {
		kept += ", and in the worktrees under " + string(dir)
	}
	k.Say(kept)
	return nil
}
