package controller

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"amux/agents"
	"amux/events"
	"amux/messages"
	"amux/providers"
	"amux/tmuxctl"
)

const (
	// hookLag is how far a CLI's screen may trail its hooks.
	hookLag = 500 * time.Millisecond
	// dialogLag is the same for a dialog: Codex holds one back for a second after any typing.
	dialogLag = 1200 * time.Millisecond
	// unreadableAfter is how long a CLI may start without showing a box or a known dialog.
	unreadableAfter = 15 * time.Second
	// loadingLimit is the same for one that is plainly still loading. OpenCode's first start can take over a minute.
	loadingLimit = 2 * time.Minute
	// resumeLag is how long a CLI that resumes must look ready. Gemini CLI takes its box away again to load the conversation.
	resumeLag = time.Second
	// promptLag is how long a CLI that was given a first prompt may look idle before it takes it.
	promptLag = 5 * time.Second
)

// watcher remembers the last look at each agent. Losing that costs one more look.
type watcher struct{ looks map[string]look }

type look struct {
	at    time.Time
	kind  agents.Kind // the correction that it called for
	since time.Time   // when looks first called for it
}

// quiet is how long an agent has been in its state with no news. For one that is starting, that counts from the end of its setup.
func quiet(a events.Agent) time.Duration { return max(a.Since, a.Heard).Age() }

// interval is how often an agent is looked at. One that has been idle for a while rarely changes without a hook.
func interval(a events.Agent) time.Duration {
	switch age := quiet(a); {
	case a.State == agents.Starting && age < unreadableAfter:
		return 50 * time.Millisecond
	case a.State == agents.Idle && age > 10*time.Second:
		return audit
	}
	return 250 * time.Millisecond
}

// watch looks at the agents that are due, with one tmux call, and corrects their state.
// It returns how long it can wait.
func (c *controller) watch(ctx context.Context) (time.Duration, error) {
	now, pause := time.Now(), pulse
	var due []string
	var seen []events.Observed
	for _, a := range c.team {
		switch {
		case a.State == agents.Dead, a.Preparing(), a.Guest() && a.Presence == "": // its pane says nothing about it
			delete(c.looks, a.ID)
		case a.Provider != "":
			// Looks fall on multiples of their interval, so that agents share them.
			step := interval(a)
			last := c.looks[a.ID]
			still := step == audit && last.kind == "" && last.at.After(c.active[a.Pane]) // nothing has been drawn since
			if !last.at.Truncate(step).Equal(now.Truncate(step)) && !still {
				due = append(due, a.ID)
			}
			pause = min(pause, untilNext(now, step))
		case a.State == agents.Starting && quiet(a) >= messages.Settle:
			seen = append(seen, events.Observed{Agent: a, Report: agents.Report{Kind: agents.KindStop}})
		case a.State == agents.Starting:
			pause = min(pause, messages.Settle-quiet(a))
		}
	}
	corrections, err := c.look(ctx, due, now)
	if err != nil {
		return pulse, err
	}
	return pause, c.Correct(append(seen, corrections...)...)
}

func (c *controller) look(ctx context.Context, due []string, now time.Time) (seen []events.Observed, err error) {
	if len(due) == 0 {
		return nil, nil
	}
	// Hooks that change no state ring nobody, so the team may be out of date.
	if err := c.update(false); err != nil {
		return nil, err
	}
	var all []events.Agent
	for _, a := range c.team {
		if slices.Contains(due, a.ID) && a.State != agents.Dead {
			all = append(all, a)
		}
	}
	var ids []string
	for _, a := range all {
		ids = append(ids, a.Pane)
	}
	panes, err := c.Tmux.Look(ctx, ids...)
	for _, a := range all {
		last := c.looks[a.ID]
		var r agents.Report
		if pane, ok := panes[a.Pane]; ok && !pane.Dead && pane.PID == a.Process.PID() {
			r = review(a, pane)
		}
		confirmed := r.Kind == last.kind
		if !confirmed {
			last.since = now
		}
		c.looks[a.ID] = look{at: now, kind: r.Kind, since: last.since}
		// Overruling a hook takes two looks that agree: one can catch a screen half drawn.
		if r.Kind == "" || !confirmed && a.State != agents.Starting {
			continue
		}
		if r.Kind == agents.KindStop && a.State == agents.Starting && a.Session != "" && providers.Named(a.Provider).EarlyBox && now.Sub(last.since) < resumeLag {
			continue
		}
		if launching, _ := messages.Launching(c.DB, a.ID); !launching || r.Kind != agents.KindStop || now.Sub(last.since) >= promptLag {
			seen = append(seen, events.Observed{Agent: a, Report: r})
		}
	}
	return seen, err
}

// review is the correction that a pane calls for, once its CLI has loaded.
func review(a events.Agent, pane tmuxctl.Pane) agents.Report {
	p := providers.Named(a.Provider)
	sight := p.Read(pane, messages.Contact(a))
	early := p.EarlyBox && sight.State == agents.Idle && !greeted(a)
	switch {
	case a.State == agents.Starting && quiet(a) < loadingLimit && (early || strings.TrimSpace(ansi.Strip(pane.Screen)) == ""):
		return agents.Report{}
	case early && a.State == agents.Starting:
		return agents.Report{Kind: agents.KindNotify, Detail: "its hooks have not run; check that its settings allow them"}
	case early:
		return agents.Report{}
	}
	return correction(a, sight)
}

// greeted reports whether the running CLI has emitted an event. In a guest, only the guest can tell.
func greeted(a events.Agent) bool {
	return a.Reporter.Alive() || a.Presence == agents.ReadsKeys || a.Presence == agents.ReadsLines
}

// correction is the event that brings an agent's state in line with a sight of it. Its kind is empty if none is due.
func correction(a events.Agent, sight providers.Sight) agents.Report {
	unprompted := a.State == agents.Starting || a.Session == "" && a.State == agents.NeedsInput
	switch {
	case a.State != agents.Starting && a.Heard.Age() < hookLag:
	case a.State == agents.Busy && a.Detail != "" && sight.Dialog == providers.PermissionDialog:
		return agents.Report{Kind: agents.KindNotify, Detail: providers.Permission + a.Detail}
	case sight.State == agents.NeedsInput && (a.State != agents.NeedsInput || unprompted && a.Detail != sight.Dialog):
		return agents.Report{Kind: agents.KindNotify, Detail: sight.Dialog}
	case sight.State == agents.Idle && a.State != agents.Idle && (unprompted || !sight.Guess):
		return agents.Report{Kind: agents.KindStop}
	case a.State == agents.NeedsInput && (sight.State == agents.Busy || sight.Background):
		if a.Heard.Age() < dialogLag {
			break
		}
		if tool, asked := strings.CutPrefix(a.Detail, providers.Permission); asked {
			return agents.Report{Kind: agents.KindBusy, Detail: tool}
		}
		return agents.Report{Kind: agents.KindBusy}
	case sight.State == agents.Busy && a.State != agents.Busy:
		return agents.Report{Kind: agents.KindBusy}
	case sight.State == "" && a.State == agents.Starting && quiet(a) >= unreadableAfter:
		return agents.Report{Kind: agents.KindNotify, Detail: providers.Unreadable}
	}
	return agents.Report{}
}
