package ops

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"amux/agents"
	"amux/board"
	"amux/events"
	"amux/grid"
	"amux/internal/store"
	"amux/workflow"
)

// CardFields is what can be set on a card. Nil leaves a field as it is.
type CardFields struct {
	Title, Body, Type, Workflow *string
	Parent                      *board.ID
	After                       *board.IDs
	Paths, With                 *[]string
	TTL                         time.Duration
}

// PutRequest adds a card or, with an id, edits one. To, if set, assigns it.
type PutRequest struct {
	CardRef
	CardFields
	To string
}

// PutCard adds, edits or assigns a card.
var PutCard = Op[PutRequest, board.Card]{"card put", putCard}

func putCard(ctx context.Context, s *Session, req PutRequest) (board.Card, error) {
	who, _, err := s.scope(ctx, req.CardRef)
	if err != nil {
		return board.Card{}, err
	}
	refs := []string{req.To}
	if req.With != nil {
		refs = append(refs, *req.With...)
	}
	to := make([]events.Agent, len(refs)) // the assignee, then the participants; zero where none is named
	for i, ref := range refs {
		if ref == "" {
			continue
		}
		if to[i], err = s.as(who).find(ctx, ref); err != nil {
			return board.Card{}, err
		}
	}
	var w agents.Workspace // of a new card
	switch first := slices.IndexFunc(to, func(a events.Agent) bool { return a.ID != "" }); {
	case req.ID != 0:
	case who == nil && req.Workspace == "" && first >= 0:
		w, err = agents.WorkspaceByID(s.DB, to[first].WorkspaceID)
	default:
		w, err = s.as(who).ensureWorkspace(req.Workspace)
	}
	if err != nil {
		return board.Card{}, err
	}
	return s.onCard(ctx, req.CardRef, func(k clerk, c *board.Card) error {
		if c.ID == 0 {
			*c = board.Card{WorkspaceID: w.ID, Time: store.Now(), Type: "task", Status: board.Todo, Creator: k.Author, TTL: board.DefaultTTL.Milliseconds()}
		}
		for _, a := range to {
			if a.ID != "" && (a.WorkspaceID != c.WorkspaceID || a.State == agents.Dead) {
				return fmt.Errorf("%s is not a running agent of the card's workspace; `amux lsw` lists them", a.Name)
			}
		}
		if name := req.Workflow; name != nil && *name != c.Workflow {
			if err := s.mayUseWorkflow(k.Tx, c.WorkspaceID, *name); err != nil {
				return err
			}
		}
		if err := k.put(c, req.CardFields, to[0], to[1:]); err != nil {
			return err
		}
		return s.sign(k, *c)
	})
}

// mayUseWorkflow refuses a workflow that does not exist, and a caller who may not run its commands.
func (s *Session) mayUseWorkflow(q store.Querier, workspaceID, name string) error {
	w, err := agents.WorkspaceByID(q, workspaceID)
	if err = cmp.Or(err, s.requireFull("picking a workflow, which can run commands,")); err != nil || name == "" {
		return err
	}
	settings, err := grid.Settings(s.State, w.Dir)
	if err == nil {
		_, err = workflow.Load(settings, name)
	}
	return err
}

func (k clerk) put(c *board.Card, f CardFields, to events.Agent, with []events.Agent) error {
	was := *c
	update(&c.Title, f.Title)
	update(&c.Body, f.Body)
	update(&c.Type, f.Type)
	update(&c.Workflow, f.Workflow)
	update(&c.Parent, f.Parent)
	update(&c.After, f.After)
	if f.Paths != nil {
		c.Paths = *f.Paths
	}
	if f.TTL > 0 {
		c.TTL = max(f.TTL.Milliseconds(), 1)
	}
	if f.With != nil {
		c.Participants = nil
		for _, a := range with {
			if a.ID != "" && !slices.Contains(c.Participants, a.Name) {
				c.Participants = append(c.Participants, a.Name)
			}
		}
	}
	if to.ID != "" {
		if err := k.takeOver(c); err != nil {
			return err
		}
		c.Handovers, c.Archived = 0, false
		if c.AssigneeID != to.ID || c.Status != board.Active {
			c.Give(&to, board.Assigned)
		}
	}
	if err := k.Save(c); err != nil {
		return err
	}
	if to.ID != "" && was.ID != 0 {
		if err := k.Log(*c, "assigned to %s", to.Name); err != nil {
			return err
		}
	}
	if was.Held() && was.AssigneeID != c.AssigneeID && was.Assignee != k.Author {
		if err := k.Tell(c.WorkspaceID, was.Assignee, fmt.Sprintf("%s is now %s's; stop working on it.", c, c.Assignee), false); err != nil {
			return err
		}
	}
	return k.Invite(*c, was.Participants)
}

// update sets a field, if a value is given.
func update[T any](field, value *T) {
	if value != nil {
		*field = *value
	}
}
