package ops

import (
	"context"
	"fmt"
	"strings"

	"amux/agents"
	"amux/events"
)

// PeekRequest names a screen. Lines is how many to return, reaching into its history; negative means the screen.
type PeekRequest struct {
	Agent  string
	Lines  int
	Colour bool // the screen alone, with its colours
	Result bool // the last message of its last turn, in place of the screen
}

// PeekResult is what an agent's pane shows.
type PeekResult struct {
	Name   string `json:"name"`
	Pane   string `json:"pane"`
	Screen string `json:"screen"`
	Result string `json:"result,omitempty"`
}

// Peek reads an agent's screen.
var Peek = Op[PeekRequest, PeekResult]{"peek", func(ctx context.Context, s *Session, req PeekRequest) (res PeekResult, err error) {
	if req.Result {
		a, err := s.find(ctx, req.Agent)
		res.Name, res.Pane = a.Name, a.Pane
		if err == nil {
			res.Result, err = events.Result.Of(s.DB, a.ID)
		}
		if err == nil && res.Result == "" {
			err = fmt.Errorf("%s has left no last message: it is %s; look at its screen instead", a.Name, a.State)
		}
		return res, err
	}
	a, err := s.seated(ctx, req.Agent)
	res.Name, res.Pane = a.Name, a.Pane
	if err != nil {
		return res, err
	}
	if req.Colour {
		panes, err := s.Tmux.Look(ctx, a.Pane)
		res.Screen = panes[a.Pane].Screen
		return res, err
	}
	screen, err := s.Tmux.Capture(ctx, a.Pane, max(req.Lines, 0))
	lines := strings.Split(strings.TrimRight(screen, " \n"), "\n")
	if last := len(lines) - 1; a.State == agents.Dead && last > 0 { // tmux reports the death on the bottom line, far below the output
		lines = append(strings.Split(strings.TrimRight(strings.Join(lines[:last], "\n"), " \n"), "\n"), lines[last])
	}
	if req.Lines >= 0 {
		lines = lines[max(0, len(lines)-req.Lines):]
	}
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	res.Screen = strings.Join(lines, "\n")
	return res, err
}}

// seated finds an agent that has a pane.
func (s *Session) seated(ctx context.Context, ref string) (events.Agent, error) {
	a, err := s.find(ctx, ref)
	if err == nil && a.Phase == agents.Outside {
		err = fmt.Errorf("%s runs outside amux and has no pane; look at it in %s", a.Name, strings.TrimPrefix(a.Command, "mcp:"))
	} else if err == nil && (a.Ending == agents.Closed || !hasPlace(a)) {
		err = fmt.Errorf("%s has no pane any more; `amux lsw` shows what can be restored", a.Name)
	}
	return a, err
}
