package ops

import (
	"context"
	"slices"

	"amux/agents"
	"amux/events"
	"amux/tmuxctl"
)

// Visit shows an agent's pane on the caller's terminal and returns when the caller has it back.
// It reports whether the caller was a popup, which now hides the pane and should close.
var Visit = Op[string, bool]{"monitor", func(ctx context.Context, s *Session, ref string) (bool, error) {
	a, err := s.seated(ctx, ref)
	if err != nil {
		return false, err
	}
	here, _, pane := tmuxctl.Here()
	return here == s.Tmux.Socket && pane == "", s.Tmux.Visit(ctx, a.Pane)
}}

// Next goes to the first agent that needs input, after the one on the screen. It reports whether there was one.
var Next = Op[struct{}, bool]{"attach", func(ctx context.Context, s *Session, _ struct{}) (bool, error) {
	all, err := State.run(ctx, s, struct{}{})
	if err != nil {
		return false, err
	}
	clients, err := s.Tmux.Clients(ctx)
	if err != nil {
		return false, err
	}
	here, _, _ := tmuxctl.Here()
	inside := here == s.Tmux.Socket && len(clients) > 0
	if inside {
		at := slices.IndexFunc(all, func(a events.Agent) bool { return a.Pane == clients[0].Pane })
		all = slices.Concat(all[at+1:], all[:at+1])
	}
	if i := slices.IndexFunc(all, func(a events.Agent) bool { return a.State == agents.NeedsInput }); i >= 0 {
		return true, s.Tmux.Attach(ctx, all[i].Pane)
	}
	if inside {
		return true, s.Tmux.Tell(ctx, clients[:1], "No agent needs input", false)
	}
	return false, nil
}}
