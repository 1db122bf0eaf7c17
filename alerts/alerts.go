// Package alerts calls a person when an agent needs one.
package alerts

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"amux/agents"
	"amux/events"
	"amux/internal/config"
	"amux/internal/store"
	"amux/tmuxctl"
)

// Cause is why a person is called.
type Cause string

// The causes.
const (
	NeedsInput  Cause = "needs-input"
	Died        Cause = "dead"
	LongTurn    Cause = "long-turn"
	MergeFailed Cause = "merge-failed"
	Escalated   Cause = "escalated"
)

// Alert is what the user's command gets on stdin.
type Alert struct {
	events.Event
	Cause   Cause  `json:"cause"`
	Message string `json:"message"`
	Card    int64  `json:"card,omitempty"`
}

const (
	// settle lets a dialog that answers itself go by, and gathers a burst of events into one read.
	settle = 250 * time.Millisecond
	// stale is the age past which an event that a stopped controller missed is no longer news.
	stale = 5 * time.Minute
)

// Raiser raises the alerts of one socket.
type Raiser struct {
	events.Hub
	Settings func(dir string) config.Alerts
	// Escalations lists the cards that need a person who has not been called.
	Escalations func() ([]Escalation, error)
	// Piloted reports whether a workflow watches an agent or its task, and so escalates its card if a person is needed.
	Piloted func(q store.Querier, a agents.Agent, orTask bool) (bool, error)
	// Pending is shared by the notifiers that are running. The controller takes it before it exits.
	Pending *sync.RWMutex
	Report  func(error)
}

// Run raises alerts until ctx ends.
func (r Raiser) Run(ctx context.Context) error {
	bell, err := r.Bells().Listen(events.TopicChanges)
	if err != nil {
		return err
	}
	defer bell.Close()
	var cursor int64
	if err := r.DB.Get(&cursor, `SELECT coalesce(max(event_id), 0) FROM alerted WHERE socket = ?`, r.Socket()); err != nil {
		return err
	}
	for {
		newest, err := events.Newest(r.DB)
		if err != nil {
			return err
		}
		select {
		case <-time.After(settle):
		case <-ctx.Done():
			return nil
		}
		turns, err := events.Turns(r.DB, r.Socket(), cursor, newest, store.Now().Add(-stale))
		for i := 0; i < len(turns) && err == nil; i++ {
			err = r.consider(ctx, turns[i])
		}
		escalationErr := r.escalations(ctx) // a failure above must not silence these
		if err := cmp.Or(err, escalationErr); err != nil {
			return err
		}
		cursor = newest
		if bell.Wait(ctx, stale/10) != nil {
			return nil
		}
	}
}

func (r Raiser) consider(ctx context.Context, e events.Turn) error {
	const shortest = time.Second // spares quick turns the reading of the config
	routine := e.State == agents.Busy || e.State == agents.Starting || e.State == agents.Idle && e.Lasted() < shortest
	if routine && e.Kind != agents.KindMergeFailed {
		return nil
	}
	a, err := events.ByID(r.DB, e.AgentID)
	if err != nil || a == nil {
		return err
	}
	t, err := agents.TaskByID(r.DB, a.TaskID)
	if err != nil || t == nil {
		return err
	}
	settings := r.Settings(t.Dir)
	alert, due := judge(e, *a, settings)
	if !due || !settings.Enabled {
		return nil
	}
	// A workflow sees to all turns and merges of its task, but to dialogs and deaths only of the agent at work on a phase.
	if piloted, err := r.Piloted(r.DB, a.Agent, alert.Cause == LongTurn || alert.Cause == MergeFailed); piloted || err != nil {
		return err
	}
	clients, err := r.Tmux.Clients(ctx)
	if err != nil {
		return err
	}
	// Stored first, so that a controller killed here does not call twice.
	if _, err := r.DB.Exec(`INSERT OR REPLACE INTO alerted (socket, event_id) VALUES (?, ?)`, r.Socket(), e.ID); err != nil {
		return err
	}
	if alert.Cause != MergeFailed && slices.ContainsFunc(clients, func(c tmuxctl.Client) bool { return c.Focused && c.Pane == a.Pane }) {
		return nil
	}
	r.raise(ctx, alert, settings, clients)
	return nil
}

func (r Raiser) raise(ctx context.Context, alert Alert, settings config.Alerts, clients []tmuxctl.Client) {
	r.Pending.RLock()
	r.Report(r.Tmux.Tell(ctx, clients, alert.Message, true))
	go func() {
		defer r.Pending.RUnlock()
		r.Report(notify(ctx, alert, settings))
	}()
}

// Escalation is a card that needs a person.
type Escalation struct {
	Card                 int64
	Workspace            agents.Workspace
	Title, Agent, Reason string
	// Take counts it as called for, and reports whether it still needed that.
	Take func(store.Querier) (bool, error)
}

func (r Raiser) escalations(ctx context.Context) error {
	all, err := r.Escalations()
	if len(all) > 0 {
		defer r.Wake() // they may be all that the tmux server was kept up for
	}
	for _, e := range all {
		settings := r.Settings(e.Workspace.Dir)
		clients, _ := r.Tmux.Clients(ctx) // the other ways to call remain
		if ctx.Err() != nil {
			break
		}
		// Taken first, so that nobody is called twice, but after all that is slow, so that a successor finds it.
		due, takeErr := e.Take(r.DB)
		if err = cmp.Or(err, takeErr); due && settings.Enabled {
			r.raise(ctx, Alert{
				Time: store.Now(), Name: e.Agent, Workspace: e.Workspace.Name, Detail: e.Reason,
				Cause: Escalated, Card: e.Card, Message: fmt.Sprintf("%s (%s) needs you: %s", e.Title, e.Workspace.Name, e.Reason),
			}, settings, clients)
		}
	}
	return err
}

// judge says whether an event calls for a person. a is its agent as it is now.
func judge(e events.Turn, a events.Agent, settings config.Alerts) (Alert, bool) {
	alert := Alert{Event: e.Event}
	holds := a.State == e.State && a.Since <= e.Time // and has not been answered or restored since
	switch {
	case e.Kind == agents.KindMergeFailed:
		alert.Cause, alert.Message = MergeFailed, "was not merged"
	case e.State == agents.NeedsInput && holds:
		alert.Cause, alert.Message = NeedsInput, "needs input"
	case e.State == agents.Dead && holds && a.Ending != agents.Closed && a.Ending != agents.Cut:
		alert.Cause, alert.Message = Died, "died"
	case e.State == agents.Idle && e.Was == agents.Busy && e.Lasted() >= time.Duration(settings.LongTurn)*time.Second:
		alert.Cause, alert.Message = LongTurn, "finished after "+e.Lasted().Round(time.Second).String()
	}
	alert.Message = strings.TrimSuffix(fmt.Sprintf("%s (%s/%s) %s: %s", e.Name, e.Workspace, e.Task, alert.Message, e.Detail), ": ")
	return alert, alert.Cause != ""
}
