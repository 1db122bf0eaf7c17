package controller

import (
	"testing"
	"time"

	"amux/agents"
	"amux/events"
	"amux/internal/store"
	"amux/providers"
)

func TestCorrection(t *testing.T) {
	// A time ahead stays recent however slowly the test runs.
	old, recent := store.Now().Add(-time.Hour), store.Now().Add(time.Hour)
	is := func(state agents.State, detail string) events.Status {
		return events.Status{State: state, Detail: detail, Since: old, Heard: old, Session: "s"}
	}
	var (
		starting = events.Status{State: agents.Starting, Since: recent, Heard: recent}
		atTrust  = events.Status{State: agents.NeedsInput, Detail: "trust dialog", Heard: old}
		asking   = is(agents.NeedsInput, "permission: Bash: make")

		idle       = providers.Sight{State: agents.Idle}
		guess      = providers.Sight{State: agents.Idle, Guess: true}
		busy       = providers.Sight{State: agents.Busy}
		background = providers.Sight{Background: true}
		dialog     = providers.Sight{State: agents.NeedsInput, Dialog: "login dialog"}
	)
	for name, c := range map[string]struct {
		status events.Status
		sight  providers.Sight
		kind   agents.Kind
		detail string
	}{
		"ready":                        {starting, guess, agents.KindStop, ""},
		"a start-up dialog":            {starting, dialog, agents.KindNotify, "login dialog"},
		"the next start-up dialog":     {atTrust, dialog, agents.KindNotify, "login dialog"},
		"a start-up dialog answered":   {atTrust, guess, agents.KindStop, ""},
		"not drawn yet":                {status: starting},
		"never readable":               {is(agents.Starting, ""), providers.Sight{}, agents.KindNotify, providers.Unreadable},
		"a turn ended with no hook":    {is(agents.Busy, ""), idle, agents.KindStop, ""},
		"a guess overrules no hook":    {status: is(agents.Busy, ""), sight: guess},
		"the screen trails a hook":     {status: events.Status{State: agents.Busy, Heard: recent}, sight: idle},
		"unreadable changes nothing":   {status: is(agents.Busy, "")},
		"a turn began with no hook":    {is(agents.Idle, ""), busy, agents.KindBusy, ""},
		"a subagent is not its parent": {status: is(agents.Idle, ""), sight: background},
		"a menu":                       {is(agents.Idle, ""), dialog, agents.KindNotify, "login dialog"},
		"a hook's detail is better":    {status: asking, sight: dialog},
		"a dialog that was held back":  {is(agents.Busy, "Bash: make"), providers.Sight{State: agents.NeedsInput, Dialog: providers.PermissionDialog}, agents.KindNotify, asking.Detail},
		"approved":                     {asking, busy, agents.KindBusy, "Bash: make"},
		"approved in a narrow pane":    {asking, background, agents.KindBusy, "Bash: make"},
		"a question answered":          {is(agents.NeedsInput, "question: Which?"), busy, agents.KindBusy, ""},
		"denied":                       {asking, idle, agents.KindStop, ""},
		"already right":                {status: is(agents.Idle, ""), sight: idle},
	} {
		if got := correction(events.Agent{Status: c.status}, c.sight); got.Kind != c.kind || got.Detail != c.detail {
			t.Errorf("%s: got %q %q, want %q %q", name, got.Kind, got.Detail, c.kind, c.detail)
		}
	}
}
