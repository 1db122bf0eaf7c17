package ops

import (
	"cmp"
	"context"
	"time"

	"amux/agents"
	"amux/board"
	"amux/events"
	"amux/internal/store"
)

// controlled reports whether a controller runs.
func (s *Session) controlled() bool { return len(s.Bells().Listening(ControllerName(""))) > 0 }

// catchUp follows up on lapsed leases while no controller does, as when the last workspace has been ended.
func (s *Session) catchUp(ctx context.Context) error {
	if s.controlled() {
		return nil
	}
	if _, err := s.current(ctx); err != nil {
		return err
	}
	_, err := ChaseLeases(s.Hub)
	return err
}

// ChaseLeases follows up on the leases that have lapsed, and says how soon the next may.
func ChaseLeases(h events.Hub) (time.Duration, error) {
	lapsed, next, err := board.Lapsed(h.DB, h.Socket())
	if err != nil || len(lapsed) == 0 {
		return next, err
	}
	err = h.DB.Tx(func(tx store.Querier) error {
		team, err := events.Open(tx, h.Socket())
		for i := 0; i < len(lapsed) && err == nil; i++ {
			err = Desk(h, tx, board.Amux).Chase(lapsed[i], team)
		}
		return err
	})
	if err == nil { // or the ring would bring the same failure at once
		h.Wake()
	}
	return next, err
}

// tend makes sure of the controller that delivers a card's news and keeps its lease.
func (s *Session) tend(ctx context.Context, c board.Card) error {
	if s.controlled() {
		return nil
	}
	w, err := agents.WorkspaceByID(s.DB, c.WorkspaceID)
	if err == nil && s.agent == nil && (w.Jobs > 0 || c.Phase != "") {
		return s.engage(ctx, w)
	}
	_, listErr := s.current(ctx)
	return cmp.Or(err, listErr)
}
