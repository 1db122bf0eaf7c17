package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"amux/agents"
	"amux/board"
	"amux/events"
)

// steer is onCard for what makes the controller start agents and run commands.
func (s *Session) steer(ctx context.Context, ref CardRef, what string, f func(clerk, *board.Card, agents.Workspace) error) (board.Card, error) {
	if err := cmp.Or(s.cooperating(s.agent), s.requireFull(what)); err != nil {
		return board.Card{}, err
	}
	var w agents.Workspace
	c, err := s.change(ctx, ref, func(k clerk, c *board.Card) (err error) {
		if w, err = agents.WorkspaceByID(k.Tx, c.WorkspaceID); err != nil {
			return err
		}
		if w.TeamOff {
			return fmt.Errorf("teamwork is off in %s, which holds its workflows too; run `amux team on`", w.Name)
		}
		return f(k, c, w)
	})
	if err != nil {
		return c, err
	}
	return c, s.engage(ctx, w)
}

// StartRequest names a card, and a workflow in place of its own or the workspace's.
type StartRequest struct {
	CardRef
	Workflow string
}

// StartCard hands a card to a workflow. The controller does the rest.
var StartCard = Op[StartRequest, board.Card]{"card start", func(ctx context.Context, s *Session, req StartRequest) (board.Card, error) {
	return s.steer(ctx, req.CardRef, "starting a workflow", func(k clerk, c *board.Card, ws agents.Workspace) error {
		switch {
		case c.Status == board.Done || c.Archived:
			return fmt.Errorf("%s is done or archived; put it back with `amux card drop %d`", c, c.ID)
		case c.Released:
			return fmt.Errorf("%s is in review; send it back with `amux card move %d PHASE`, or start over after `amux card drop %[2]d`", c, c.ID)
		case c.Phase != "" && c.Status != board.Blocked:
			return fmt.Errorf("%s is in the phase %s already; `amux card move %d PHASE` sends it to another", c, c.Phase, c.ID)
		case c.Held():
			return errHeld(*c)
		case c.Waits > 0:
			return fmt.Errorf("%s comes after %s, not all finished; start those first, or let `amux board --auto` take them in order", c, c.After)
		}
		if err := stillGoing(k, *c); err != nil {
			return err
		}
		w, cast, err := Runnable(s.keeper(), ws, cmp.Or(req.Workflow, c.Workflow))
		if err == nil && !s.human() {
			err = mayCast(k.Tx, s.State, s.agent.Agent, cast)
		}
		if err != nil {
			return err
		}
		c.Give(nil, board.Active)
		return cmp.Or(k.Vouch(*c), s.sign(k, *c), k.Start(c, w))
	})
}}

// stillGoing refuses to repeat a phase that has not failed, and only waits for a person.
func stillGoing(k clerk, c board.Card) error {
	r, err := board.RunOf(k.Tx, c.ID)
	if err != nil || r == nil || c.Phase == "" {
		return err
	}
	a, err := events.ByID(k.Tx, r.AgentID)
	switch {
	case r.Step == board.Gated:
		return fmt.Errorf("%s has finished the phase %s; `amux card move %d` goes on, and `amux card move %[3]d %[2]s` repeats it", c, c.Phase, c.ID)
	case r.Step == board.Working && a != nil && a.State == agents.NeedsInput:
		return fmt.Errorf("%s goes on once %s's dialog is answered; `amux attach %s %s` shows it", c, a.Name, a.Workspace, a.Task)
	}
	return err
}

func errHeld(c board.Card) error {
	return fmt.Errorf("%s is %s's; take it back first with `amux card drop %d`", c, c.Assignee, c.ID)
}

// MoveRequest sends a card to a phase: one by name, next, or end for past the last.
type MoveRequest struct {
	CardRef
	Phase, Comment string
}

// MoveCard moves a card by hand.
var MoveCard = Op[MoveRequest, board.Card]{"card move", func(ctx context.Context, s *Session, req MoveRequest) (board.Card, error) {
	return s.steer(ctx, req.CardRef, "moving a card between phases", func(k clerk, c *board.Card, _ agents.Workspace) error {
		r, err := board.RunOf(k.Tx, c.ID)
		if err != nil || r == nil {
			return cmp.Or(err, fmt.Errorf("%s is in no workflow; start one with `amux card start %d`", c, c.ID))
		}
		w, err := r.Workflow(k.Tx)
		if err != nil {
			return err
		}
		to, word := w.Index(req.Phase), strings.ToLower(cmp.Or(req.Phase, "next"))
		switch {
		case len(req.Comment) > board.NoteLimit/2:
			return errors.New("the comment is over 32 KB; put it in a file and name the path")
		case c.Phase == "" && c.Held():
			return errHeld(*c)
		case len(w.Skills) > 0 && len(w.SkillFiles) == 0:
			return fmt.Errorf("%s was finished, and its copy of the workflow's skills is gone; `amux card drop %d`, then `amux card start %[2]d`, runs it afresh", c, c.ID)
		case word == "next" && c.Phase == "":
			return fmt.Errorf("%s has left its workflow, and its status is %s; name a phase to send it back to: %s", c, c.Status, strings.Join(w.PhaseNames(), ", "))
		case word == "next":
			to = r.Course.Phase + 1
		case word == "end", to < 0 && word == string(board.Review):
			to = len(w.Phases)
		case to < 0:
			return fmt.Errorf("%.40q is not a phase of %s: use %s, next or end", req.Phase, w.Name, strings.Join(w.PhaseNames(), ", "))
		}
		if to == len(w.Phases) && r.TaskID == "" {
			return fmt.Errorf("%s has no branch yet, so there is nothing to finish; `amux card done %d` closes it", c, c.ID)
		}
		if err := r.Renew(k.Tx); err != nil {
			return err
		}
		c.Archived = false
		switch {
		case word == "next":
			err = k.Advance(c, r, w, req.Comment)
		case to <= r.Course.Phase:
			err = k.Return(c, r, w, to, req.Comment)
		default:
			err = k.Enter(c, r, w, to, req.Comment)
		}
		place := c.Phase
		if r.Step == board.Landing {
			place = "the end"
		}
		return cmp.Or(err, k.Log(*c, "%s", strings.TrimSuffix("moved to "+place+": "+req.Comment, ": ")))
	})
}}
