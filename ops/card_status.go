package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"amux/board"
)

// Pick makes a card the caller's to work on: the one named, or else the next that is ready.
var Pick = Op[CardRef, board.Card]{"card pick", func(ctx context.Context, s *Session, ref CardRef) (board.Card, error) {
	var clashes []board.Clash
	c, err := s.onCard(ctx, ref, func(k clerk, c *board.Card) (err error) {
		if k.who == nil {
			return errors.New("only an agent picks a card; give it to one with `amux card assign ID AGENT`")
		}
		if c.ID == 0 {
			if *c, err = board.Next(k.Tx, k.who.WorkspaceID, k.who.ID); err != nil {
				return err
			}
		}
		switch mine := c.AssigneeID == k.who.ID; {
		case mine && c.Status == board.Active:
			return nil
		case c.WorkspaceID != k.who.WorkspaceID:
			return fmt.Errorf("%s belongs to another workspace; `amux card pick` takes the next of this one", c)
		case c.Archived || c.Status == board.Done:
			return fmt.Errorf("%s is finished or archived; `amux card pick` takes the next", c)
		case !mine && c.AssigneeID != "" && c.Status != board.Blocked:
			return fmt.Errorf("%s is %s's; `amux card pick` takes the next that is free", c, c.Assignee)
		case c.Waits > 0:
			return fmt.Errorf("%s comes after %s, not all finished; you are told when a card assigned to you is ready", c, c.After)
		}
		claims, err := board.Claims(k.Tx, c.WorkspaceID)
		clashes = board.Clashes(foreign(claims, k.who), c.Paths, board.Overlap)
		if err = cmp.Or(err, k.takeOver(c)); err != nil {
			return err
		}
		c.Give(k.who, board.Active)
		return k.Save(c)
	})
	if err != nil {
		return c, err
	}
	for _, clash := range clashes {
		s.Say(clash.String() + "; agree with them before you edit there")
	}
	return c, nil
}}

// MarkRequest says something of a card. Its verb is comment, review, done, block, drop, archive or unarchive.
type MarkRequest struct {
	CardRef
	Verb, Text string
}

// Mark comments on a card, and for any other verb changes its status.
var Mark = Op[MarkRequest, board.Card]{"card mark", func(ctx context.Context, s *Session, req MarkRequest) (board.Card, error) {
	if req.ID == 0 {
		return board.Card{}, errors.New("give the card's number; `amux card list` shows them")
	}
	return s.onCard(ctx, req.CardRef, func(k clerk, c *board.Card) error {
		putsBack := req.Verb == "drop" || req.Verb == "unarchive"
		if err := k.mark(c, req.Verb, strings.TrimSpace(req.Text)); err != nil || !putsBack {
			return err
		}
		return s.sign(k, *c)
	})
}}

func (k clerk) mark(c *board.Card, verb, words string) error {
	was, kind, did := *c, "note", ""
	if verb != "comment" && verb != "block" {
		if err := k.takeOver(c); err != nil {
			return err
		}
	}
	if k.who != nil && k.who.ID == c.AssigneeID && c.Workflow == "" {
		c.Branch = cmp.Or(k.who.Branch, c.Branch)
	}
	switch needsWords := verb == "comment" || verb == "block" || verb == "done" && len(c.Participants) > 0; {
	case needsWords && words == "":
		missing := map[string]string{"comment": "the comment is empty", "block": "a block needs its reason", "done": "a discussion is closed with its summary"}[verb]
		return fmt.Errorf("%s; run `amux card %s %d TEXT`", missing, verb, c.ID)
	case verb == "comment":
		_, err := k.Comment(*c, kind, "wrote", words)
		return err
	case verb == "archive":
		return k.Archive(c)
	case verb == "unarchive":
		c.Archived = false
		return k.Save(c)
	case c.Archived:
		return fmt.Errorf("%s is archived; bring it back with `amux card archive --undo %d`", c, c.ID)
	case verb == "review":
		c.Status, c.Escalation, did = board.Review, "", "asks for a review"
	case verb == "done":
		c.Status, c.Escalation, did = board.Done, "", "finished it"
		if len(c.Participants) > 0 {
			kind, did = "decision", "closed the discussion"
		}
	case verb == "block" && c.Phase != "":
		_, err := k.Record(*c, "blocker", words) // whole, where an escalation is one line
		return cmp.Or(err, k.Halt(c, k.Author+" is blocked: "+words))
	case verb == "block":
		c.Status, kind, did = board.Blocked, "blocker", "marked it blocked"
	case verb == "drop":
		c.Give(nil, board.Todo)
		c.Handovers, did = 0, "put it back"
	default:
		return fmt.Errorf("%.40q is nothing that can be done to a card; `amux card --help` lists what is", verb)
	}
	if c.Status == was.Status && words == "" {
		return k.Save(c) // a repeat is no news
	}
	if c.Branch != "" && (verb == "review" || verb == "done") {
		did += " (branch " + c.Branch + ")"
	}
	_, err := k.Comment(was, kind, did, words)
	return cmp.Or(err, k.Save(c))
}
