package ops

import (
	"cmp"
	"context"
	"encoding/json"

	"amux/agents"
	"amux/events"
	"amux/internal/proc"
	"amux/internal/store"
	"amux/internal/text"
	"amux/messages"
	"amux/providers"
	"amux/usage"
)

// EmitRequest is a hook's news.
type EmitRequest struct {
	Kind    agents.Kind // "" takes it from the payload
	Pane    string
	Detail  string
	Payload providers.Payload
	Nested  bool // a guest says that it comes from a program that its agent started
}

// Emit records an event. Its result is what the hook prints for its CLI, if anything.
var Emit = Op[EmitRequest, json.RawMessage]{"emit", emit}

func emit(ctx context.Context, s *Session, req EmitRequest) (json.RawMessage, error) {
	who, err := s.speaker(ctx, req.Pane)
	r, news := req.Payload.Report(req.Kind)
	if err != nil || who == nil || !news {
		return nil, err
	}
	if req.Detail != "" {
		r.Detail, r.Reminder = req.Detail, false
	}
	if who.Provider != "" && r.Kind == agents.KindExit {
		r.Kind = agents.KindInfo // it is dead when its process is gone
	}
	reporter := proc.Caller(s.lineage, who.Process)

	var before, after events.Agent
	var proved []messages.Message
	var answered bool
	err = s.DB.Tx(func(tx store.Querier) error {
		a, err := events.ByID(tx, who.ID)
		if err != nil || a == nil {
			return err
		}
		before = *a
		switch below := proc.Below(s.lineage, a.Reporter, reporter) || s.inGuest() && req.Nested; {
		// A CLI runs its own hooks outside its sandbox, so one from inside is a child's.
		case below && a.Provider != "", (below || s.confined && !s.inGuest()) && req.Payload.Event != "":
			r = agents.Report{Kind: agents.KindInfo, Detail: "from a nested agent: " + string(r.Kind)}
		case !below && reporter != "":
			a.Reporter = reporter
		}
		if r.Prompt != nil {
			proved, err = messages.ProveByPrompt(tx, before, *r.Prompt)
		} else if r.Kind == agents.KindBusy && req.Payload.Event == "" {
			proved, err = messages.ProveByBusy(tx, before)
		}
		for _, m := range proved {
			if m.Open() && m.Status == messages.Delivered {
				r.Asked = m.ID
			}
		}
		if err == nil && r.Session != nil && req.Payload.Transcript != "" && !s.confined {
			err = usage.Track(tx, a.ID, req.Payload.Transcript)
		}
		if err == nil {
			err = events.Append(tx, a, r)
		}
		if after = *a; err == nil && r.Kind == agents.KindStop && !r.Reminder && a.State == agents.Idle {
			answered, err = s.conclude(tx, before, cmp.Or(req.Payload.Result(), req.Detail))
		}
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case after.State != before.State:
		s.announce(ctx, after, req.Kind == "" && req.Pane == "")
	case len(proved) > 0 || answered || after.Reporter != before.Reporter, after.State != agents.Busy && after.Detail != before.Detail:
		s.Wake(after.ID)
	default:
		s.Bells().Ring(events.TopicLog)
	}
	if req.Pane != "" || reporter != after.Reporter || req.Nested {
		return nil, nil
	}
	return s.replyTo(req.Payload, after, r.Forgot)
}

// announce tells of a new state. A CLI stands still during its hook, so that leaves the call to tmux to the controller.
// A script may read the pane's option next.
func (s *Session) announce(ctx context.Context, a events.Agent, hook bool) {
	if hook && s.Bells().Tell(ControllerName(a.Server), a.ID) {
		s.Wake(a.ID)
		return
	}
	s.Announce(a)
	s.ensureController(ctx, a.Server)
}

// conclude keeps the last message of a turn, and makes it the answer to the question that began the turn, if that has none.
func (s *Session) conclude(tx store.Querier, a events.Agent, result string) (answered bool, err error) {
	if result, _ = text.Cut(text.Clean(result), messages.BodyLimit/4); result != "" || a.State != agents.Idle {
		err = events.Result.Keep(tx, a.ID, result)
	}
	if err != nil || a.Asked == 0 || result == "" {
		return false, err
	}
	m, err := messages.ByID(tx, a.Socket, a.Asked)
	if err == nil && m.Open() {
		_, err = s.respond(tx, m, &a, result)
	}
	return true, err
}

// replyTo is what a hook passes on to the model: a briefing if one is due, and a warning if it has edited a claimed file.
func (s *Session) replyTo(p providers.Payload, a events.Agent, forgot bool) (reply json.RawMessage, err error) {
	words, err := s.trespass(a, p.Edited())
	if err == nil && !a.Briefed && (forgot || a.Provider != "") && p.Carries() {
		var briefing string
		briefing, err = s.brief(a)
		words = briefing + words
	}
	if words == "" {
		return nil, err
	}
	return p.Reply(words), err
}
