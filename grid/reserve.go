package grid

import (
	"context"
	"path"
	"path/filepath"

	"amux/agents"
	"amux/internal/lock"
	"amux/internal/store"
	"amux/sandbox"
	"amux/worktree"
)

// reserve picks the task's branches, paths and names and stores them, before any of them exists.
func (k Keeper) reserve(ctx context.Context, t *agents.Task, s Spawn) ([]agents.Agent, error) {
	release, err := k.lockNames(ctx)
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
	ports, err := agents.PickPorts(k.DB, len(names)+1)
	if err != nil {
		return nil, err
	}
	t.Port = ports[len(names)]
	team := make([]agents.Agent, len(names))
	for i, spec := range s.Shape.Cells {
		a := agents.Agent{
			ID: agents.NewID(), TaskID: t.ID, Name: names[i], Label: s.Shape.label(i), Workspace: t.Workspace, Task: t.Name,
			Command: spec.Command, Provider: spec.Provider, Model: spec.Model, Effort: spec.Effort, Access: spec.Access, Configured: spec.Configured, Dir: t.Dir, Port: ports[i],
		}
		if t.Branch != "" {
			a.Branch, a.Worktree, a.Dir = branchOf(a.Name), dirOf(a.Name), dirOf(a.Name)
		}
		if t.Runtime != agents.Host {
			sandbox.Name(*t, &a)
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

// lockNames guards the names and the worktree directory, which all sockets share.
func (k Keeper) lockNames(ctx context.Context) (lock.Release, error) {
	return lock.Exclusive(ctx, filepath.Join(string(k.State), "run", "names.lock"))
}
