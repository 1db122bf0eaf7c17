package grid

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"amux/agents"
	"amux/internal/store"
	"amux/tmuxctl"
	"amux/worktree"
)

// Spawn describes a new grid.
type Spawn struct {
	Workspace, Task string
	NewWorkspace    bool
	// Join, if set, is the workspace, which need not have a grid yet.
	Join       *agents.Workspace
	Dir        string // absolute; "" takes the workspace's
	Base       string // a revision; "" is the checkout's HEAD
	Follows    string // the base branch's ref, where Base is a commit that was made from it
	Shared     bool   // the agents work in Dir itself
	Rows, Cols int
	Runtime    string
	Placement  agents.Placement
	Crew
}

// ErrRunning means that a task of that name has a grid.
var ErrRunning = errors.New("is running")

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

// Spawn creates a grid whole or not at all, so no agent ever runs in a half-made task.
func (k Keeper) Spawn(ctx context.Context, s Spawn) (agents.Task, error) {
	if err := s.Check(); err != nil {
		return agents.Task{}, err
	}
	site, err := k.enter(ctx, s.Workspace, s.Task, s.NewWorkspace)
	if err != nil {
		return agents.Task{}, err
	}
	defer site.release()
	t, err := k.newTask(ctx, s, site)
	if err == nil {
		err = checkRuntime(ctx, t, s.Cells)
	}
	if err != nil {
		return t, err
	}
	team, err := k.reserve(ctx, &t, s.Crew, freeLabels(t, nil, len(s.Cells)))
	if err == nil {
		err = k.build(ctx, &t, team, s.Crew, t.Base, func(ctx context.Context) ([]tmuxctl.Pane, error) { return k.openWindow(ctx, t, team, site.session) })
	}
	if err != nil {
		if undoErr := k.undo(context.WithoutCancel(ctx), t); undoErr != nil {
			return t, fmt.Errorf("%w; undoing the spawn also failed, and the same command will retry that: %v", err, undoErr)
		}
		return t, fmt.Errorf("%w; the spawn was undone", err)
	}
	return t, k.supersede(ctx, site.tasks, t, s.NewWorkspace)
}

// newTask checks the request against what exists, and describes the task.
func (k Keeper) newTask(ctx context.Context, s Spawn, site site) (t agents.Task, err error) {
	running, first := site.running(), site.first
	taken := slices.IndexFunc(site.tasks, func(t agents.Task) bool { return t.Name == s.Task && t.Phase == agents.Live })
	switch {
	case s.NewWorkspace && running:
		return t, fmt.Errorf("workspace %s is running; add a grid to it with `amux spg %[1]s TASK`", s.Workspace)
	case s.NewWorkspace:
	case s.Join != nil && running && first.WorkspaceID != s.Join.ID:
		return t, fmt.Errorf("a workspace named %s is running in %s, another repository; end it with `amux kw %[1]s`", s.Workspace, first.Dir)
	case taken >= 0:
		return t, fmt.Errorf("task %s %w; pick another name, or end it with `amux kg %s %s`", site.tasks[taken], ErrRunning, s.Workspace, s.Task)
	case s.Join != nil:
		first = agents.Task{WorkspaceID: s.Join.ID, Dir: s.Join.Dir, Repo: s.Join.Repo}
	case !running && slices.ContainsFunc(site.tasks, agents.Task.Open):
		return t, fmt.Errorf("workspace %s is down; bring it back with `amux restore %[1]s`", s.Workspace)
	case !running:
		return t, fmt.Errorf("workspace %q not found; start it with `amux spw %[1]s`", s.Workspace)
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
		if base, ref, err = worktree.Dir(dir).Base(ctx, cmp.Or(s.Base, "HEAD")); err != nil {
			return t, err
		}
	case s.Base != "":
		return t, fmt.Errorf("%s is not in a git repository, so it has no %s to start from; leave the base out", dir, s.Base)
	case checkout.Repo == "":
		k.Say(dir + " is not in a git repository, so the agents share the directory")
	default:
		k.Say("the repository has no commit yet, so the agents share the directory " + dir)
	}
	if s.NewWorkspace {
		first.WorkspaceID, err = agents.WorkspaceToStart(k.DB, k.Socket(), s.Workspace, dir, string(checkout.Repo))
	}
	return agents.Task{
		ID: agents.NewID(), Socket: k.Socket(), WorkspaceID: first.WorkspaceID, Workspace: s.Workspace, Name: s.Task,
		Phase: agents.Spawning, Dir: dir, Repo: string(checkout.Repo), Base: base, BaseRef: cmp.Or(s.Follows, ref), Runtime: s.Runtime, Placement: s.Placement,
		Rows: s.Rows, Cols: s.Cols, Created: store.Now(),
	}, err
}

// supersede ends the lost tasks whose name a new one has taken.
func (k Keeper) supersede(ctx context.Context, earlier []agents.Task, t agents.Task, all bool) error {
	for _, old := range earlier {
		if old.Phase == agents.Lost && (old.Name == t.Name || all) {
			k.Say(fmt.Sprintf("the earlier %s, down since its tmux server stopped, can no longer be restored; its worktrees and branches stay", old))
			if err := k.stop(ctx, []agents.Task{old}, nil, nil); err != nil {
				return err
			}
		}
	}
	return nil
}
