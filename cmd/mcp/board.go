package mcp

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"amux/board"
	"amux/ops"
)

// listed is how many notes or cards a model gets unasked.
const listed = 50

func (s server) addBoard() {
	s.add(tool{"note", "Leave a note, which wakes nobody.", writes},
		func(ctx context.Context, c *ops.Client, in struct {
			Text  string `json:"text"`
			Kind  string `json:"kind,omitempty" jsonschema:"note, decision, finding or blocker"`
			Scope string `json:"scope,omitempty" jsonschema:"agent, task or workspace"`
			Pin   bool   `json:"pin,omitempty" jsonschema:"put it in every briefing"`
		}) (any, error) {
			return ops.Note.Call(ctx, c, ops.NoteRequest{Text: in.Text, Kind: in.Kind, Scope: in.Scope, Pin: in.Pin})
		})
	s.add(tool{"notes", "List the newest notes.", reads},
		func(ctx context.Context, c *ops.Client, in struct {
			Kind   string `json:"kind,omitempty"`
			Pinned bool   `json:"pinned,omitempty"`
			Limit  int    `json:"limit,omitempty"`
		}) (any, error) {
			return ops.Notes.Call(ctx, c, ops.NotesRequest{Kind: in.Kind, Pinned: in.Pinned, Newest: cmp.Or(in.Limit, listed)})
		})
	s.add(tool{"cards", "List cards, or show one with its comments.", reads},
		func(ctx context.Context, c *ops.Client, in struct {
			ID     board.ID     `json:"id,omitempty"`
			Status board.Status `json:"status,omitempty"`
			Parent board.ID     `json:"parent,omitempty"`
			Mine   bool         `json:"mine,omitempty"`
			Ready  bool         `json:"ready,omitempty"`
			Limit  int          `json:"limit,omitempty"`
		}) (any, error) {
			if in.ID != 0 {
				return ops.ShowCard.Call(ctx, c, ops.CardRef{ID: in.ID})
			}
			return ops.Cards.Call(ctx, c, ops.CardsRequest{Status: in.Status, Parent: in.Parent, Mine: in.Mine, Ready: in.Ready, Limit: cmp.Or(in.Limit, listed)})
		})
	s.add(tool{"card", "Add or change a card. pick with no id takes your next one.", writes}, changeCard)
	s.add(tool{"claim", "Claim repository-relative globs; any overlap claims none. With no paths, list.", writes},
		func(ctx context.Context, c *ops.Client, in struct {
			Paths   []string `json:"paths,omitempty"`
			Release bool     `json:"release,omitempty"`
			Check   bool     `json:"check,omitempty" jsonschema:"only say who holds them"`
		}) (any, error) {
			return ops.Claim.Call(ctx, c, ops.ClaimRequest{Paths: in.Paths, Release: in.Release, Check: in.Check})
		})
}

type cardChange struct {
	Action string     `json:"action" jsonschema:"add, edit, assign, pick, comment, review, done, block, drop, archive or unarchive"`
	ID     board.ID   `json:"id,omitempty"`
	Text   string     `json:"text,omitempty" jsonschema:"a comment, reason or summary"`
	Title  *string    `json:"title,omitempty"`
	Body   *string    `json:"body,omitempty"`
	Type   *string    `json:"type,omitempty" jsonschema:"task, bug, chore, spec, milestone or initiative"`
	Parent *board.ID  `json:"parent,omitempty"`
	After  *board.IDs `json:"after,omitempty" jsonschema:"cards to finish first"`
	Paths  *[]string  `json:"paths,omitempty" jsonschema:"globs that it claims"`
	To     string     `json:"to,omitempty" jsonschema:"assignee"`
	With   *[]string  `json:"with,omitempty" jsonschema:"agents to discuss it with"`
	TTL    float64    `json:"ttl,omitempty" jsonschema:"idle seconds allowed"`
}

func changeCard(ctx context.Context, c *ops.Client, in cardChange) (any, error) {
	ref := ops.CardRef{ID: in.ID}
	put := ops.PutRequest{
		CardRef: ref, To: in.To, Title: in.Title, Body: in.Body, Type: in.Type, Parent: in.Parent,
		After: in.After, Paths: in.Paths, With: in.With, TTL: time.Duration(min(in.TTL, 1e9) * float64(time.Second)),
	}
	// An argument that its action ignored would be lost unnoticed.
	switch sets := put != (ops.PutRequest{CardRef: ref}); {
	case in.Action == "add" || in.Action == "edit" || in.Action == "assign":
		needsID, hasID := in.Action != "add", in.ID != 0
		if needsID != hasID || in.Action == "assign" && in.To == "" || !sets || in.Text != "" {
			return nil, errors.New("add takes a title and no id; edit takes an id and a field; assign takes an id and to. None takes text: use body")
		}
		return ops.PutCard.Call(ctx, c, put)
	case sets:
		return nil, errors.New("only add, edit and assign set a card's fields; give this action just an id and text")
	case in.Text != "" && (in.Action == "pick" || strings.HasSuffix(in.Action, "archive")):
		return nil, errors.New(in.Action + " takes no text; leave it in a comment")
	case in.Action == "pick":
		return ops.Pick.Call(ctx, c, ref)
	}
	return ops.Mark.Call(ctx, c, ops.MarkRequest{CardRef: ref, Verb: in.Action, Text: in.Text})
}
