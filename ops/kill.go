package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"amux/agents"
	"amux/events"
	"amux/grid"
)

// Kill ends a task or a workspace.
var Kill = Op[grid.Kill, grid.Killed]{"kg or kw", func(ctx context.Context, s *Session, req grid.Kill) (grid.Killed, error) {
	if req.Force {
		if err := s.requireFull("--force"); err != nil {
			return grid.Killed{}, err
		}
	}
	if !s.person {
		all, err := s.Current(ctx)
		for _, a := range all {
			if a.Phase != agents.Outside && !a.Gone() && a.In(req.Workspace, req.Task) {
				err = cmp.Or(err, s.mayEnd(a))
			}
		}
		if err != nil {
			return grid.Killed{}, err
		}
	}
	if req.Task != "" {
		return s.keeper().Kill(ctx, req)
	}
	if err := s.mayGround(req.Workspace); err != nil {
		return grid.Killed{}, err
	}
	k, grounded := s.keeper(), false
	k.Cleared = func() (err error) {
		if grounded, err = s.ground(req.Workspace); grounded && err == nil {
			s.Say("turned the autopilot off; `amux board --auto` turns it on again")
		}
		return err
	}
	killed, err := k.Kill(ctx, req)
	if grounded {
		s.Wake()
	}
	if grounded && errors.Is(err, grid.ErrNotRunning) {
		err = nil // the autopilot was all that ran
	}
	return killed, err
}}

// Dismiss ends one agent and keeps its work.
var Dismiss = Op[string, events.Agent]{"ka", func(ctx context.Context, s *Session, ref string) (events.Agent, error) {
	a, err := s.find(ctx, ref)
	if err != nil {
		return a, err
	}
	if a.Phase == agents.Outside {
		return a, fmt.Errorf("%s runs outside amux; close it there", a.Name)
	}
	if !s.human() {
		if err := s.mayEnd(a); err != nil {
			return a, err
		}
	}
	if err := s.keeper().Dismiss(ctx, a, s.author()); err != nil {
		return a, err
	}
	return s.Fresh(context.WithoutCancel(ctx), a.ID)
}}

func (s *Session) mayEnd(a events.Agent) error {
	own, err := agents.Descends(s.DB, a.ID, s.agent.ID)
	if err == nil && !own {
		err = fmt.Errorf("an agent may end only itself and those that it started, and %s is neither; ask your user to run it", a.Name)
	}
	return err
}

// mayGround keeps kw from turning an autopilot off for a caller who could not do so with the board.
func (s *Session) mayGround(workspace string) error {
	all, err := agents.Workspaces(s.DB, s.Socket())
	if slices.ContainsFunc(all, func(w agents.Workspace) bool { return w.Name == workspace && w.Jobs > 0 }) {
		return s.requireFull("ending a workspace whose autopilot is on")
	}
	return err
}
