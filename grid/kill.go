package grid

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"amux/agents"
	"amux/internal/proc"
	"amux/tmuxctl"
)

// Kill names the task to end, or with no task the workspace.
type Kill struct {
	Workspace, Task string
	Clean, Force    bool
}

// Killed is what a kill did.
type Killed struct {
	Agents  []string `json:"ended"`
	Removed []string `json:"removed"` // worktrees
	Kept    []string `json:"kept"`
	Saved   []Saved  `json:"saved"`
	Guests  []string `json:"guests,omitempty"` // stopped, or with Clean removed
}

// Saved is work that --force put under a ref.
type Saved struct {
	Worktree string `json:"worktree"`
	Ref      string `json:"ref"`
}

// Kill ends agents and their children. Earlier tasks of the same name count too, so --clean reaches what they left.
func (k Keeper) Kill(ctx context.Context, req Kill) (Killed, error) {
	result := Killed{Agents: []string{}, Removed: []string{}, Kept: []string{}, Saved: []Saved{}}
	site, err := k.enter(ctx, req.Workspace, req.Task, false)
	if err != nil {
		return result, err
	}
	defer site.release()
	all, panes, session := site.tasks, site.panes, site.session
	tasks := slices.DeleteFunc(slices.Clone(all), func(t agents.Task) bool {
		return t.Phase == agents.Cleaned || req.Task != "" && t.Name != req.Task
	})
	if len(tasks) == 0 && (req.Task != "" || session == "") {
		return result, cmp.Or(k.cleared(), NotFound(req.Workspace, req.Task))
	}

	var trees []tree
	for _, t := range tasks {
		if req.Clean && t.Branch != "" {
			if err := k.Drain(ctx, t); err != nil {
				return result, err
			}
		}
		team, err := agents.OfTask(k.DB, t.ID)
		if err != nil {
			return result, err
		}
		for _, a := range team {
			if t.Open() && !a.Dismissed {
				result.Agents = append(result.Agents, a.Name)
			}
			if a.Guest() {
				result.Guests = append(result.Guests, a.SandboxName)
			}
		}
		trees = append(trees, k.treesOf(t, team)...)
	}
	if req.Clean && len(result.Agents) > 0 {
		if err := inspect(ctx, trees); err != nil {
			return Killed{}, fmt.Errorf("%w; nothing was ended", err)
		}
		if err := refusal(trees, req.Force, "nothing was ended or removed"); err != nil {
			return Killed{}, err
		}
	}

	open, err := agents.OpenTasks(k.DB, k.Socket())
	if err == nil {
		err = k.cleared()
	}
	if err != nil {
		return Killed{}, err
	}
	// From here on it finishes: the caller may be among those who are ended.
	ctx = context.WithoutCancel(ctx)
	doomed := func(p tmuxctl.Pane) bool {
		owns := func(t agents.Task) bool { return p.TaskID == t.ID }
		// A person may have moved another workspace's agent into the session.
		return slices.ContainsFunc(tasks, owns) || req.Task == "" && p.Session == session && !slices.ContainsFunc(open, owns)
	}
	err = k.stop(ctx, tasks, panes, doomed)
	if err == nil && req.Task == "" && slices.ContainsFunc(panes, func(p tmuxctl.Pane) bool { return p.Session == session && !doomed(p) }) {
		err = k.Tmux.Disown(ctx, session)
	}
	if err != nil {
		return result, err
	}
	if req.Clean {
		err := k.clean(ctx, tasks, trees, req.Force, &result)
		return result, err
	}
	for _, t := range trees {
		if t.dir != "" {
			result.Kept = append(result.Kept, string(t.dir))
		}
	}
	return result, nil
}

func (k Keeper) cleared() error {
	if k.Cleared == nil {
		return nil
	}
	return k.Cleared()
}

// halt ends the tasks' agents and closes their panes, and those that match also. They keep what they need to resume.
func (k Keeper) halt(ctx context.Context, tasks []agents.Task, panes []tmuxctl.Pane, also func(tmuxctl.Pane) bool) error {
	var team []agents.Agent
	for i := range tasks {
		// Recorded first, so that nobody takes these deaths for crashes to restore.
		if tasks[i].Open() {
			if err := k.Leave(ctx, &tasks[i], agents.Ended); err != nil {
				return err
			}
		}
		members, err := agents.OfTask(k.DB, tasks[i].ID)
		if err != nil {
			return err
		}
		team = append(team, members...)
	}
	if err := endProcesses(team); err != nil {
		return err
	}
	return k.closePanes(ctx, team, panes, also)
}

// Park halts a task, which Resume or Add can take up again.
func (k Keeper) Park(ctx context.Context, t agents.Task) error {
	site, err := k.enter(ctx, t.Workspace, t.Name, false)
	if err != nil {
		return err
	}
	defer site.release()
	return k.halt(ctx, slices.DeleteFunc(site.tasks, func(other agents.Task) bool { return other.ID != t.ID }), site.panes, inTask(t))
}

// stop is halt for good. It can be repeated.
func (k Keeper) stop(ctx context.Context, tasks []agents.Task, panes []tmuxctl.Pane, also func(tmuxctl.Pane) bool) error {
	if err := k.halt(ctx, tasks, panes, also); err != nil {
		return err
	}
	for i := range tasks {
		if err := k.retire(ctx, &tasks[i]); err != nil {
			return err
		}
	}
	return nil
}

func (k Keeper) retire(ctx context.Context, t *agents.Task) error {
	team, err := agents.OfTask(k.DB, t.ID)
	if err != nil {
		return err
	}
	for _, a := range team {
		err := k.Retire(ctx, a)
		if !a.Guest() { // a guest has the directory mounted until it is removed
			err = errors.Join(err, os.RemoveAll(k.State.Agent(a.ID)))
		}
		if err != nil {
			return err
		}
	}
	if err := k.stopGuests(ctx, *t, team); err != nil {
		return err
	}
	_ = os.Remove(gate(k.Hub, t.ID))
	if t.Worktree == "" {
		return t.Move(k.DB, agents.Cleaned)
	}
	return nil
}

func endProcesses(team []agents.Agent) error {
	var roots []proc.ID
	var marks []string
	for _, a := range team {
		// A container's processes can show on the host, and it is for the guest to end them.
		roots = append(roots, a.Process)
		if !a.Guest() {
			marks = append(marks, agents.IDVariable+"="+a.ID)
		}
	}
	return proc.End(roots, marks)
}
