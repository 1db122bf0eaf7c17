package ops

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"amux/agents"
	"amux/events"
	"amux/internal/channel"
	"amux/internal/remote"
	"amux/sandbox"
	"amux/tmuxctl"
)

// permissions lists what a guest's token is good for. An operation that is under none cannot be reached with one.
func permissions() map[string][]servable {
	return map[string][]servable{
		"context:read":   {Context, Briefing, Notes, Messages, State, Wait, Receivers, Cards, ShowCard, Switch, Role, Roles},
		"notes:write":    {Note, Unpin},
		"cards:write":    {PutCard, Pick, Mark, Claim},
		"events:write":   {Emit, Present, Attend},
		"messages:write": {Send, Await, Cancel, Hear, Reply},
	}
}

// AdmitGuests turns a token into its agent. With an id it admits only that one.
// It serves the guests of any socket, since they share the store and may share a port.
func AdmitGuests(h events.Hub, only string) remote.Admit {
	return func(token string) (string, channel.Handler) {
		a, err := events.ByID(h.DB, sandbox.Bearer(token))
		if err != nil || a == nil || !sandbox.Holds(a.Agent, token) || only != "" && a.ID != only {
			return "", nil
		}
		hub := h.On(tmuxctl.Socket(a.Socket))
		return a.ID, func(ctx context.Context, req channel.Request, say func(string)) (any, error) {
			s := &Session{Hub: hub, Say: say, agent: a, confined: true}
			for _, granted := range permissions() {
				if i := slices.IndexFunc(granted, func(op servable) bool { return op.is(req.Op) }); i >= 0 {
					return granted[i].serve(ctx, s, req.Args)
				}
			}
			return nil, fmt.Errorf("no permission of a guest covers %.40q; ask your user to run it", req.Op)
		}
	}
}

// inGuest reports whether the call came from inside a guest.
func (s *Session) inGuest() bool { return s.confined && s.agent.Guest() }

var errNamesCaller = errors.New("a guest speaks only as itself; leave out --pane")

// decodeStrictly refuses a field that the operation does not have, such as one that names a caller.
func decodeStrictly(args json.RawMessage, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(args))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// Present records what a guest says of its terminal.
var Present = Op[agents.Presence, struct{}]{"present", func(_ context.Context, s *Session, p agents.Presence) (struct{}, error) {
	if !s.inGuest() || !slices.Contains([]agents.Presence{"", agents.Connected, agents.ReadsKeys, agents.ReadsLines}, p) {
		return struct{}{}, errors.New("only a guest has a presence")
	}
	defer s.Wake(s.agent.ID)
	return struct{}{}, s.agent.Present(s.DB, p)
}}
