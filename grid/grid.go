package grid

import (
	"context"
	"fmt"
	"slices"

	"amux/agents"
	"amux/events"
	"amux/internal/lock"
	"amux/internal/store"
	"amux/tmuxctl"
)

// Keeper makes and ends the grids of one socket.
type Keeper struct {
	events.Hub
	Env []string     // what new panes get
	Say func(string) // for what the user should know besides the result
	// Drain is called for each task before its worktrees are removed, to finish its merges.
	Drain func(context.Context, agents.Task) error
	// Cleared, if set, is called once Kill has no cause to refuse, and before it ends anyone.
	Cleared func() error
	// Retire is called for each agent that will never run again.
	Retire func(context.Context, agents.Agent) error
}

// Lock waits for a task's lock, or with no task for the whole workspace's.
// Whatever finds a task half made while holding it knows that its maker was killed.
func (k Keeper) Lock(ctx context.Context, workspace, task string) (lock.Release, error) {
	if err := agents.CheckName("workspace", workspace); err != nil {
		return nil, err
	}
	if task == "" {
		return lock.Exclusive(ctx, k.Run().Lock("w."+workspace))
	}
	if err := agents.CheckName("task", task); err != nil {
		return nil, err
	}
	outer, err := lock.Shared(ctx, k.Run().Lock("w."+workspace))
	if err != nil {
		return nil, err
	}
	inner, err := lock.Exclusive(ctx, k.Run().Lock("t."+workspace+"."+task))
	if err != nil {
		outer()
		return nil, err
	}
	return func() { inner(); outer() }, nil
}

// site is a workspace as it truly is, with a task of it locked.
type site struct {
	tasks   []agents.Task
	panes   []tmuxctl.Pane
	session string      // "" if it has none
	first   agents.Task // of those in the running workspace
	release lock.Release
}

// running also holds with no session, once a person has moved its last pane away.
func (s site) running() bool { return s.first.ID != "" }

// enter locks a task and surveys its workspace. It locks all of that if asked to, or if its session has yet to be made.
func (k Keeper) enter(ctx context.Context, workspace, task string, whole bool) (s site, err error) {
	if whole {
		task = ""
	}
	if s.release, err = k.Lock(ctx, workspace, task); err != nil {
		return s, err
	}
	if s.tasks, s.panes, err = k.survey(ctx, workspace, task); err != nil {
		s.release()
		return s, err
	}
	s.session, s.first = sessionOf(s.tasks, s.panes)
	if i := slices.IndexFunc(s.tasks, func(t agents.Task) bool { return t.Phase == agents.Live }); i >= 0 && s.session == "" {
		s.first = s.tasks[i]
	}
	if s.session == "" && task != "" {
		s.release()
		return k.enter(ctx, workspace, task, true)
	}
	return s, nil
}

// survey returns the tasks of a workspace name as they truly are, and the server's panes.
// It first finishes what killed commands left of the locked task, or with no task of the whole workspace.
func (k Keeper) survey(ctx context.Context, workspace, task string) ([]agents.Task, []tmuxctl.Pane, error) {
	panes, err := k.Sync(ctx)
	if err != nil {
		return nil, nil, err
	}
	tasks, err := agents.TasksOf(k.DB, k.Socket(), workspace)
	if err != nil {
		return nil, nil, err
	}
	if len(tasks) == 0 && len(panes) > 0 { // the store may be newer than the agents
		if err := Adopt(ctx, k.Hub); err != nil {
			return nil, nil, err
		}
		if tasks, err = agents.TasksOf(k.DB, k.Socket(), workspace); err != nil {
			return nil, nil, err
		}
	}
	for _, t := range tasks {
		switch {
		case task != "" && t.Name != task:
			continue
		case t.Phase == agents.Spawning:
			err = k.undo(ctx, t)
		case t.Phase != agents.Live && slices.ContainsFunc(panes, inTask(t)):
			err = k.halt(ctx, []agents.Task{t}, panes, inTask(t))
		case t.Phase == agents.Cleaned:
			continue
		default:
			var undone bool
			if undone, err = k.undoAdd(ctx, t); !undone && err == nil {
				continue
			}
		}
		if err != nil {
			return nil, nil, fmt.Errorf("clear what an interrupted command left of %s: %w", t, err)
		}
		return k.survey(ctx, workspace, task)
	}
	return tasks, panes, nil
}

func inTask(t agents.Task) func(tmuxctl.Pane) bool {
	return func(p tmuxctl.Pane) bool { return p.TaskID == t.ID }
}

// windowOf lists the panes of the task's grid: of the window that has most of its own, should a person have moved some.
func windowOf(t agents.Task, panes []tmuxctl.Pane) []tmuxctl.Pane {
	var window string
	counts := map[string]int{}
	for _, p := range panes {
		if p.TaskID != t.ID {
			continue
		}
		if counts[p.Window]++; counts[p.Window] > counts[window] {
			window = p.Window
		}
	}
	return slices.DeleteFunc(slices.Clone(panes), func(p tmuxctl.Pane) bool { return p.Window != window })
}

// sessionOf finds the tmux session of the workspace that one of the tasks belongs to, and that workspace's first task.
func sessionOf(tasks []agents.Task, panes []tmuxctl.Pane) (session string, first agents.Task) {
	for _, t := range tasks {
		if i := slices.IndexFunc(panes, func(p tmuxctl.Pane) bool { return p.WorkspaceID == t.WorkspaceID }); i >= 0 {
			return panes[i].Session, t
		}
	}
	return "", agents.Task{}
}

// notFound is an error that is also ErrNotRunning.
type notFound struct{ error }

func (notFound) Unwrap() error { return ErrNotRunning }

// NotFound is the error for a workspace, or a task in it, that does not exist.
func NotFound(workspace, task string) error {
	if task == "" {
		return notFound{fmt.Errorf("workspace %q not found; `amux lsw` lists them", workspace)}
	}
	return notFound{fmt.Errorf("task %q not found in workspace %q; `amux lsw` lists them", task, workspace)}
}

// Latest is the most recent task of that name, running or not.
func Latest(q store.Querier, socket, workspace, task string) (agents.Task, error) {
	tasks, err := agents.TasksOf(q, socket, workspace)
	if err != nil {
		return agents.Task{}, err
	}
	for _, t := range slices.Backward(tasks) {
		if t.Name == task && t.Phase != agents.Spawning {
			return t, nil
		}
	}
	return agents.Task{}, NotFound(workspace, task)
}
