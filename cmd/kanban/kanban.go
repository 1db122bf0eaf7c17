// Package kanban is the board's screen. It shows what the operations report, and each of its keys calls one.
package kanban

import (
	"context"
	"slices"
	"time"

	"amux/agents"
	"amux/board"
	"amux/cmd/tui"
	"amux/ops"
)

const (
	// interval can be long, since every change to a card or to an agent's state is announced.
	interval = 2 * time.Second
	// cardLimit bounds the work of a refresh, for each workspace. Done cards are the first to be left out.
	cardLimit = 2000
)

// snapshot is what the feed reads.
type snapshot struct {
	walls  []ops.Wall
	detail ops.CardDetail // of the card that is open
}

// busy reports whether a card's agent is at work, when its detail changes unannounced.
func (s snapshot) busy() bool {
	for _, wall := range s.walls {
		for _, column := range wall.Columns {
			if slices.ContainsFunc(column.Cards, func(t ops.Tile) bool { return t.State == agents.Busy }) {
				return true
			}
		}
	}
	return false
}

// Run shows a workspace's board, or with no name those that ops.Board picks, until the person quits.
func Run(ctx context.Context, client *ops.Client, workspace string) error {
	m := &model{ctx: ctx, client: client}
	return tui.Run(ctx, client, m, &m.preview, tui.Feed[snapshot]{Interval: interval, Calm: true, Lively: snapshot.busy, Read: func() (s snapshot, err error) {
		s.walls, err = ops.Board.Call(ctx, client, ops.BoardRequest{Workspace: workspace, Limit: cardLimit})
		if id := board.ID(m.open.Load()); id != 0 && err == nil {
			s.detail, err = ops.ShowCard.Call(ctx, client, ops.CardRef{ID: id})
		}
		return s, err
	}})
}
