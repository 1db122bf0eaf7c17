package providers

import (
	"context"
	"time"

	"amux/agents"
	"amux/internal/proc"
	"amux/tmuxctl"
)

const (
	// endOfLine changes nothing after a paste. A CLI that has read it has been once round its event loop.
	endOfLine = "\x05"
	// turnLimit ends one wait for a CLI that reads nothing.
	turnLimit = 10 * time.Second
)

// Lag is what a CLI needs to catch up with a paste.
type Lag struct {
	// Pause, if set, is how long a paste must have been in the box before Enter.
	Pause time.Duration
	// Turns is how many turns its event loop needs after that pause, since a loaded CLI may stand still through it.
	Turns int
}

// Settle waits until a CLI has caught up with a paste. It returns its last look at the pane, and whether it has caught
// up and ready holds. A key goes only to a pane of which ready holds, and leaves a mark that starts with mark.
func (l Lag) Settle(ctx context.Context, tmux tmuxctl.Server, pane tmuxctl.Pane, mark string, ready func(tmuxctl.Pane) bool) (tmuxctl.Pane, bool, error) {
	sleep(ctx, l.Pause)
	for turn := 0; ; turn++ {
		// The look comes first, since tmux may answer a call before it has passed that call's key on.
		for began := time.Now(); ; sleep(ctx, time.Millisecond+time.Since(began)/4) {
			panes, err := tmux.Look(ctx, pane.ID)
			if pane = panes[pane.ID]; err != nil || !ready(pane) || time.Since(began) > turnLimit {
				return pane, false, err
			}
			if !proc.Unread(pane.TTY) {
				break
			}
		}
		if turn == l.Turns {
			return pane, true, nil
		}
		keys := tmuxctl.Keys{Token: mark + "-" + agents.NewID(), Raw: endOfLine, Still: true}
		if typed, err := tmux.Type(ctx, pane, keys); err != nil || typed != keys.Token {
			return pane, false, err
		}
	}
}

// Outwait is Settle for a screen that must stay as it is. A CLI that was frozen gets time to draw what it had read.
func Outwait(ctx context.Context, tmux tmuxctl.Server, pane tmuxctl.Pane, mark string, same func(tmuxctl.Pane) bool) (tmuxctl.Pane, bool, error) {
	patient := Lag{Pause: time.Second, Turns: 4}
	pane, settled, err := patient.Settle(ctx, tmux, pane, mark, same)
	if !settled {
		return pane, false, err
	}
	return patient.Settle(ctx, tmux, pane, mark, same)
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
