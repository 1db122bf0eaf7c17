package grid

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"amux/agents"
	"amux/events"
	"amux/internal/proc"
	"amux/internal/store"
	"amux/sandbox"
	"amux/tmuxctl"
	"amux/worktree"
)

// Restore names what to bring back. Empty fields match all.
type Restore struct {
	Workspace, Task string
	DryRun          bool
}

// restored is the detail of an agent that starts for a second time.
const restored = "restored"

// Action is what restore does about an agent.
type Action string

// The actions.
const (
	Resume Action = "resume" // with the CLI's own conversation
	Rerun  Action = "rerun"
	Skip   Action = "skip"
)

// Restored is one agent that restore considered.
type Restored struct {
	events.Agent
	Action Action `json:"action"`
	Reason string `json:"reason"`
}

// Restore restarts the agents that crashed or went down with their server.
func (k Keeper) Restore(ctx context.Context, req Restore) ([]Restored, error) {
	if _, err := k.Sync(ctx); err != nil {
		return nil, err
	}
	tasks, err := agents.OpenTasks(k.DB, k.Socket())
	if err != nil {
		return nil, err
	}
	tasks = slices.DeleteFunc(tasks, func(t agents.Task) bool {
		return !t.Is(req.Workspace, req.Task)
	})
	if len(tasks) == 0 && req.Workspace != "" {
		return nil, NotFound(req.Workspace, req.Task)
	}
	results := []Restored{}
	var failures []error // one task that cannot come back must not keep the others down
	for _, t := range tasks {
		done, err := k.restoreTask(ctx, t, req)
		if err != nil {
			failures = append(failures, fmt.Errorf("restore %s: %w", t, err))
		}
		results = append(results, done...)
	}
	return results, errors.Join(failures...)
}

func (k Keeper) restoreTask(ctx context.Context, t agents.Task, req Restore) ([]Restored, error) {
	release, err := k.Lock(ctx, t.Workspace, "")
	if err != nil {
		return nil, err
	}
	defer release()
	team, err := events.OfTask(k.DB, t.ID)
	if err != nil {
		return nil, err
	}
	var results []Restored
	var chosen []agents.Agent
	for _, a := range team {
		if !a.Restorable {
			continue
		}
		r := Restored{Agent: a, Action: Rerun, Reason: a.Detail}
		if a.Session != "" && a.Provider != "" {
			r.Action = Resume
		}
		if a.Provider == "" && a.Raw() && a.Reporter == "" && !a.Guest() && req.Task == "" {
			// It could be a deploy script as well as an agent.
			r.Action, r.Reason = Skip, fmt.Sprintf("it never emitted an event; `amux restore %s %s` runs it again", t.Workspace, t.Name)
		} else {
			chosen = append(chosen, a.Agent)
		}
		results = append(results, r)
	}
	if req.DryRun || len(chosen) == 0 {
		return results, nil
	}
	if err := k.revive(ctx, t.ID, chosen); err != nil {
		return nil, err
	}
	for i := range results {
		if results[i].Agent, err = k.Fresh(ctx, results[i].ID); err != nil {
			return nil, err
		}
	}
	return results, nil
}

// Resume starts an agent that has ended again, with its conversation.
func (k Keeper) Resume(ctx context.Context, a agents.Agent) error {
	site, err := k.enter(ctx, a.Workspace, a.Task, false)
	if err != nil {
		return err
	}
	defer site.release()
	now, err := k.Fresh(ctx, a.ID)
	if err != nil || now.Ending == "" {
		return err
	}
	return k.revive(ctx, a.TaskID, []agents.Agent{now.Agent})
}

// revive starts the chosen agents again: in their panes, or in a new window of the same shape.
func (k Keeper) revive(ctx context.Context, taskID string, chosen []agents.Agent) error {
	t, err := agents.TaskByID(k.DB, taskID)
	team, teamErr := events.OfTask(k.DB, taskID)
	if err := cmp.Or(err, teamErr); err != nil {
		return err
	}
	for _, a := range team {
		if a.Dismissed && a.Phase != agents.Live { // a ka that was killed leaves an id that another pane may get
			if err := a.Unseat(k.DB); err != nil {
				return err
			}
		}
	}
	team = slices.DeleteFunc(team, func(a events.Agent) bool { return a.Dismissed })
	// Whatever survived of the last run would work beside the new one.
	if err := endProcesses(chosen); err != nil {
		return err
	}
	settings, err := Settings(k.State, t.Dir)
	if err != nil {
		return err
	}
	ctx = sandbox.Wary(ctx, *t)
	for _, a := range chosen {
		if !a.Raw() && !a.Guest() {
			if _, err := installed(settings.Config, a.Command, k.Env); err != nil {
				return err
			}
		}
		if a.Worktree != "" {
			if err := worktree.Repo(t.Repo).Reopen(ctx, a.Branch, a.Worktree); err != nil {
				return err
			}
		}
	}
	open, err := k.closeGate(ctx, *t)
	if err != nil {
		return err
	}
	defer open()
	panes, err := k.reseat(ctx, *t, team, chosen)
	if err != nil {
		return err
	}
	err = k.DB.Tx(func(tx store.Querier) error {
		var err error
		for i := 0; i < len(team) && err == nil; i++ {
			switch a, pane := team[i], panes[i]; {
			case pane.ID == "":
			case slices.Contains(chosen, a.Agent):
				t.Phase, t.Server = agents.Live, proc.Identify(pane.ServerPID)
				err = seat(tx, a, pane, restored)
			default:
				a.Pane = pane.ID // keeps its place in the grid
				err = a.Save(tx)
			}
		}
		if err != nil {
			return err
		}
		return t.Save(tx)
	})
	if err != nil {
		return err
	}
	return k.arrange(ctx, *t)
}

// reseat returns a new pane for each member of the team that gets one.
func (k Keeper) reseat(ctx context.Context, t agents.Task, team []events.Agent, chosen []agents.Agent) ([]tmuxctl.Pane, error) {
	panes, err := k.Tmux.Panes(ctx)
	if err != nil {
		return nil, err
	}
	members := make([]agents.Agent, len(team))
	for i, a := range team {
		members[i] = a.Agent
	}
	present := windowOf(t, panes)
	if t.Phase != agents.Live || len(present) == 0 {
		// A killed restore leaves a window that no record points to.
		if err := k.closePanes(ctx, nil, panes, inTask(t)); err != nil {
			return nil, err
		}
		session, _ := sessionOf([]agents.Task{t}, slices.DeleteFunc(panes, inTask(t)))
		return k.openWindow(ctx, t, members, session)
	}
	seats := make([]tmuxctl.Pane, len(team))
	for i, a := range members {
		switch {
		case err != nil || !slices.Contains(chosen, a):
		case slices.ContainsFunc(panes, func(p tmuxctl.Pane) bool { return p.ID == a.Pane }):
			seats[i], err = k.Tmux.Respawn(ctx, a.Pane, k.cell(t, a, k.CleanEnv()))
		default: // a person has closed it
			var made []tmuxctl.Pane
			if made, err = k.Tmux.Split(ctx, present[0], len(team), k.cells(t, members[i:i+1])); err == nil {
				seats[i] = made[0]
			}
		}
	}
	return seats, err
}
