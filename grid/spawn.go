package grid

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"amux/agents"
	"amux/events"
	"amux/internal/proc"
	"amux/internal/store"
	"amux/internal/text"
	"amux/tmuxctl"
	"amux/worktree"
)

// Spawn describes a new grid.
type Spawn struct {
	Workspace, Task string
	NewWorkspace    bool
	Dir             string // absolute; "" takes the workspace's
	Base            string // a revision; "" is the checkout's HEAD
	Shared          bool   // the agents work in Dir itself
	Shape           Shape
	Runtime         string
	Placement       agents.Placement
	// Started runs for each agent in the transaction that makes the grid live.
	Started func(tx store.Querier, a agents.Agent) error
}

// Check refuses a spawn whose names or directory are bad.
func (s Spawn) Check() error {
	err := errors.Join(agents.CheckName("workspace", s.Workspace), agents.CheckName("task", s.Task))
	if err == nil && s.Dir != "" {
		_, err = realDir(s.Dir)
	}
	return err
}

func realDir(given string) (string, error) {
	dir, err := filepath.EvalSymlinks(given)
	if info, statErr := os.Stat(dir); err != nil || statErr != nil || !info.IsDir() {
		return "", fmt.Errorf("%s is not a directory; give one with -p", given)
	}
	return dir, nil
}

// Spawn creates a grid whole or not at all. Its panes start while the worktrees are filled,
// but wait at a gate until the spawn is committed, so no agent ever runs in a half-made task.
func (k Keeper) Spawn(ctx context.Context, s Spawn) (agents.Task, error) {
	if err := s.Check(); err != nil {
		return agents.Task{}, err
	}
	locked := s.Task
	if s.NewWorkspace {
		locked = ""
	}
	release, err := k.Lock(ctx, s.Workspace, locked)
	if err != nil {
		return agents.Task{}, err
	}
	defer release()
	tasks, panes, err := k.survey(ctx, s.Workspace, locked)
	if err != nil {
		return agents.Task{}, err
	}
	session, first := sessionOf(tasks, panes)
	t, err := k.newTask(ctx, s, tasks, session, first)
	if err == nil {
		err = checkRuntime(ctx, t, s.Shape.Cells)
	}
	if err != nil {
		return t, err
	}

	team, err := k.reserve(ctx, &t, s)
	if err == nil {
		err = k.build(ctx, &t, team, session, s.Started)
	}
	if err != nil {
		if undoErr := k.undo(context.WithoutCancel(ctx), t); undoErr != nil {
			return t, fmt.Errorf("%w; undoing the spawn also failed, and the same command will retry that: %v", err, undoErr)
		}
		return t, fmt.Errorf("%w; the spawn was undone", err)
	}
	return t, k.supersede(ctx, tasks, t)
}

// newTask checks the request against what exists, and describes the task.
func (k Keeper) newTask(ctx context.Context, s Spawn, tasks []agents.Task, session string, first agents.Task) (t agents.Task, err error) {
	taken := slices.IndexFunc(tasks, func(t agents.Task) bool { return t.Name == s.Task && t.Phase == agents.Live })
	switch {
	case s.NewWorkspace && session != "":
		return t, fmt.Errorf("workspace %s is running; add a grid to it with `amux spg %[1]s TASK`", s.Workspace)
	case s.NewWorkspace:
		first = agents.Task{WorkspaceID: agents.NewID()}
	case session == "" && slices.ContainsFunc(tasks, agents.Task.Open):
		return t, fmt.Errorf("workspace %s is down; bring it back with `amux restore %[1]s`", s.Workspace)
	case session == "":
		return t, fmt.Errorf("workspace %q not found; start it with `amux spw %[1]s`", s.Workspace)
	case taken >= 0:
		return t, fmt.Errorf("task %s is running; pick another name, or end it with `amux kg %s %s`", tasks[taken], s.Workspace, s.Task)
	}

	dir, err := realDir(cmp.Or(s.Dir, first.Dir))
	if err != nil {
		return t, err
	}
	checkout, err := worktree.Inspect(ctx, dir)
	if err != nil {
		return t, err
	}
	if !s.NewWorkspace && string(checkout.Repo) != first.Repo && dir != first.Dir {
		return t, fmt.Errorf("%s is not in the repository of workspace %s (%s); give it a workspace of its own with `amux spw NAME -p DIR`", dir, s.Workspace, first.Dir)
	}
	var base, ref string
	switch {
	case s.Shared:
	case s.Base != "" && checkout.Repo != "", checkout.Head != "":
		if base, ref, err = worktree.Dir(dir).Resolve(ctx, cmp.Or(s.Base, "HEAD")); err != nil {
			return t, err
		}
	case s.Base != "":
		return t, fmt.Errorf("%s is not in a git repository, so it has no %s to start from; leave the base out", dir, s.Base)
	case checkout.Repo == "":
		k.Say(dir + " is not in a git repository, so the agents share the directory")
	default:
		k.Say("the repository has no commit yet, so the agents share the directory " + dir)
	}
	return agents.Task{
		ID: agents.NewID(), Socket: k.Socket(), WorkspaceID: first.WorkspaceID, Workspace: s.Workspace, Name: s.Task,
		Phase: agents.Spawning, Dir: dir, Repo: string(checkout.Repo), Base: base, BaseRef: ref, Runtime: s.Runtime, Placement: s.Placement,
		Rows: s.Shape.Rows, Cols: s.Shape.Cols, Created: store.Now(),
	}, nil
}

func (k Keeper) build(ctx context.Context, t *agents.Task, team []agents.Agent, session string, started func(store.Querier, agents.Agent) error) error {
	open, err := k.closeGate(ctx, *t)
	if err != nil {
		return err
	}
	defer open()

	group, groupCtx := errgroup.WithContext(ctx)
	if t.Branch != "" {
		trees := []worktree.New{{Path: t.Worktree, Branch: t.Branch, Commit: t.Base}}
		for _, a := range team {
			if a.Worktree != "" {
				trees = append(trees, worktree.New{Path: a.Worktree, Branch: a.Branch, Commit: t.Base})
			}
		}
		group.Go(func() error { return worktree.Repo(t.Repo).Create(groupCtx, worktree.Dir(t.Dir), trees) })
		group.Go(func() error {
			// A bare repository has no status, and nothing to leave behind.
			if status, _ := worktree.Dir(t.Dir).Top().Status(groupCtx); len(status.Changed) > 0 {
				k.Say("uncommitted changes were left behind, so the agents do not have them: " + text.List(status.Changed))
			}
			return nil
		})
	}
	var panes []tmuxctl.Pane
	group.Go(func() (err error) {
		// Never cut short: undo can only remove panes that tmux has finished making.
		panes, err = k.openWindow(context.WithoutCancel(ctx), *t, team, session)
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	if err := k.provision(ctx, *t, team); err != nil {
		return err
	}
	return k.DB.Tx(func(tx store.Querier) error {
		live := *t
		live.Phase, live.Server = agents.Live, proc.Identify(panes[0].ServerPID)
		err := live.Save(tx)
		for i := 0; i < len(team) && err == nil; i++ {
			if err = seat(tx, events.Agent{Agent: team[i]}, panes[i], ""); err == nil {
				err = started(tx, team[i])
			}
		}
		if err == nil {
			*t = live
		}
		return err
	})
}

// seat records that an agent starts in a pane. The launcher there goes ahead only if it finds its own process in this record.
func seat(tx store.Querier, a events.Agent, pane tmuxctl.Pane, detail string) error {
	a.Pane, a.Process, a.Reporter, a.Inbox = pane.ID, proc.Identify(pane.PID), "", ""
	if err := a.Save(tx); err != nil {
		return err
	}
	return events.Append(tx, &a, agents.Report{Kind: agents.KindSpawn, Detail: detail})
}

// undo removes whatever exists of a task that never went live.
func (k Keeper) undo(ctx context.Context, t agents.Task) error {
	team, err := agents.OfTask(k.DB, t.ID)
	if err != nil || len(team) == 0 {
		return err
	}
	panes, err := k.Tmux.Panes(ctx)
	if err != nil {
		return err
	}
	if err := k.closePanes(ctx, team, panes, inTask(t)); err != nil {
		return err
	}
	if err := k.removeGuests(ctx, t); err != nil {
		return err
	}
	if t.Branch != "" {
		repo, paths, branches := worktree.Repo(t.Repo), []string{t.Worktree}, []string{t.Branch}
		for _, a := range team {
			if branches = append(branches, a.Branch); a.Worktree != "" {
				paths = append(paths, a.Worktree)
			}
		}
		if err := repo.Remove(ctx, paths); err != nil {
			return err
		}
		if worktree.Dir(repo).Exists() {
			if err := repo.DeleteUnused(ctx, t.Base, path.Dir(t.Branch), branches); err != nil {
				return err
			}
		}
		removeEmptyParents(t)
	}
	_ = os.Remove(gate(k.Hub, t.ID))
	return k.DB.Tx(t.Forget)
}

func removeEmptyParents(t agents.Task) {
	if dir := filepath.Dir(t.Worktree); os.Remove(dir) == nil {
		_ = os.Remove(filepath.Dir(dir))
	}
}

// supersede ends the lost tasks whose name a new one has taken.
func (k Keeper) supersede(ctx context.Context, earlier []agents.Task, t agents.Task) error {
	for _, old := range earlier {
		if old.Phase == agents.Lost && (old.Name == t.Name || old.WorkspaceID != t.WorkspaceID) {
			k.Say(fmt.Sprintf("the earlier %s, down since its tmux server stopped, can no longer be restored; its worktrees and branches stay", old))
			if err := k.stop(ctx, []agents.Task{old}, nil, nil); err != nil {
				return err
			}
		}
	}
	return nil
}
