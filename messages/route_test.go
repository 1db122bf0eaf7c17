package messages

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"amux/agents"
	"amux/events"
	"amux/internal/proc"
	"amux/internal/store"
	"amux/providers"
	"amux/tmuxctl"
)

// inboxThatIs is an inbox that is open or shut, and that choosing a route must not use.
type inboxThatIs struct {
	providers.Inbox
	open bool
}

func (i inboxThatIs) Open(providers.Contact, tmuxctl.Pane, string, int) bool { return i.open }

func TestRouteToAProvider(t *testing.T) {
	old, recent := store.Now().Add(-time.Hour), store.Now().Add(time.Hour)
	typed := func(status Status, sent store.Time) *Message {
		return &Message{ID: 1, Signature: "user", Body: "what amux typed before", Status: status, Sent: sent}
	}
	long := func(status Status) *Message {
		m := typed(status, old)
		m.Body = strings.Repeat("line\n", 9) + "end"
		return m
	}
	draft := func(text string) providers.Sight { return providers.Sight{State: agents.Idle, Box: true, Draft: text} }
	hold := func(why string) plan { return plan{hold: "hawk" + why} }
	var (
		blank      = providers.Sight{State: agents.Idle, Box: true, Blank: true}
		background = providers.Sight{Background: true, Box: true, Blank: true}
		early      = providers.Sight{State: agents.Idle, Box: true, Blank: true, Early: true}
		leftover   = draft("[amux user message #1] what amux\n  typed before")
		oneLine    = &Message{ID: 1, Signature: "user", Body: strings.Repeat("x", 977), Status: Undelivered, Sent: old}
		folded     = draft("[Pasted text #1 +9 lines]")

		paste, post, erase = plan{paste: "[amux user message #2] hi "}, plan{post: true}, plan{erase: eraseKeys}
		drafting           = hold(" has a draft in its input box")
		busy, unreadable   = hold(" is busy"), hold(": " + providers.Unreadable)
		frozen             = hold(" has not read the last keys typed in its pane")
		waking             = hold(" is opening its conversation")
		asking             = hold(" needs input (trust dialog)")
	)
	for name, c := range map[string]struct {
		sight      providers.Sight
		body       string
		heard      store.Time
		early      store.Time
		unread     bool
		previous   *Message
		open, shut plan // by the state of the inbox
	}{
		"an empty box":           {sight: blank, open: paste, shut: paste},
		"a mention":              {sight: blank, body: " @file", open: post, shut: plan{paste: `[amux user message #2] hi \@file `}},
		"a draft":                {sight: draft("half"), open: post, shut: drafting},
		"a dialog over the box":  {sight: providers.Sight{Dialog: "trust dialog", Box: true, Blank: true}, open: asking, shut: asking},
		"a turn":                 {sight: providers.Sight{State: agents.Busy, Box: true, Blank: true}, open: busy, shut: busy},
		"a turn that is ending":  {sight: background, heard: recent, open: busy, shut: busy},
		"a subagent":             {sight: background, open: post, shut: hold(" is busy in the background")},
		"keys not yet read":      {sight: blank, unread: true, open: frozen, shut: frozen},
		"a box that is early":    {sight: early, early: recent, open: waking, shut: waking},
		"one that stays so":      {sight: early, early: old, open: paste, shut: paste},
		"no box":                 {open: unreadable, shut: unreadable},
		"a box that's not ready": {sight: providers.Sight{Box: true, Blank: true}, open: unreadable, shut: unreadable},

		"amux's own text":             {sight: leftover, previous: typed(Undelivered, old), open: erase, shut: erase},
		"the same, put back just now": {sight: leftover, previous: typed(Delivered, recent), open: post, shut: drafting},
		"the same, put back long ago": {sight: leftover, previous: typed(Delivered, old), open: erase, shut: erase},
		"its words from a person":     {sight: draft("what amux typed before"), previous: typed(Delivered, old), open: post, shut: drafting},
		"the same, added to":          {sight: draft(leftover.Draft + " mine"), previous: typed(Undelivered, old), open: post, shut: drafting},
		"a paste that may be amux's":  {sight: folded, previous: long(Undelivered), open: post, shut: erase},
		"a paste of another size":     {sight: folded, previous: typed(Undelivered, old), open: post, shut: drafting},
		"a paste of one line":         {sight: draft("[Pasted ~1 lines]"), previous: oneLine, open: post, shut: drafting},
		"a paste of no size":          {sight: draft("[Pasted text #3]"), previous: oneLine, open: post, shut: drafting},
		"a paste of its very length":  {sight: draft("[Pasted Content 1001 chars]"), previous: oneLine, open: post, shut: erase},
		"a person's paste":            {sight: folded, previous: long(Delivered), open: post, shut: drafting},
	} {
		for open, want := range map[bool]plan{true: c.open, false: c.shut} {
			provider := *providers.Named("claude")
			provider.Inbox = inboxThatIs{open: open}
			a := events.Agent{Name: "hawk", Heard: c.heard}
			if got := route(Message{ID: 2, Signature: "user", Body: "hi" + c.body}, situation{agent: a, provider: &provider, sight: c.sight, early: c.early, previous: c.previous, unread: c.unread}); got != want {
				t.Errorf("%s, inbox open %v: got %+v, want %+v", name, open, got, want)
			}
		}
	}
}

func TestTheWaitAtAnEarlyBoxCountsFromItsFirstSight(t *testing.T) {
	db, err := store.Open(t.Context(), filepath.Join(t.TempDir(), "store"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = db.Close() }()
	old := store.Now().Add(-time.Hour)
	c := courier{DB: db, agent: events.Agent{Provider: "codex", Since: old}}
	waits := func(footer string) bool {
		screen := " >_ OpenAI Codex\n\n› \x1b[2mAsk Codex to do anything\x1b[0m\n\n  " + footer + "\n"
		m := Message{ID: 2, Body: "hi", Time: old}
		s, err := c.situation(m, tmuxctl.Pane{Screen: screen, Title: "Ready", CursorShown: true, CursorX: 2, CursorY: 2})
		if err != nil {
			t.Fatal(err)
		}
		return route(m, s).paste == ""
	}
	const early, ready = "? for shortcuts", "a model · ~/shop"
	if !waits(early) {
		t.Error("it did not wait for an agent that had long been idle")
	}
	if c.early = old; waits(early) {
		t.Error("it waited at a box that always looks early")
	}
	if c.agent.Since = store.Now(); !waits(early) {
		t.Error("it did not wait for an agent that was restored meanwhile")
	}
	if c.agent.Since = old; waits(ready) || !waits(early) {
		t.Error("it did not wait for just the next conversation")
	}
}

func TestRouteToAProgram(t *testing.T) {
	m, pane := Message{ID: 2, Signature: "user", Body: "a\n\tb"}, tmuxctl.Pane{Typed: "mark"}
	paste := plan{paste: "[amux user message #2] a  b"}
	for previous, want := range map[*Message]plan{
		nil:                                    paste,
		{Status: Delivered, Receipt: "mark"}:   paste,
		{Status: Undelivered, Receipt: "mark"}: {erase: "\x15"},
		{Status: Undelivered, Receipt: "gone"}: paste,
	} {
		if got := route(m, situation{pane: pane, previous: previous}); got != want {
			t.Errorf("after %+v: got %+v, want %+v", previous, got, want)
		}
	}
	m.Body = strings.Repeat("x", proc.LineLimit)
	if got := route(m, situation{}); !strings.Contains(got.fail, "reads whole lines") {
		t.Errorf("a line too long for a terminal: got %+.80v", got)
	}
}
