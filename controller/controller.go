// Package controller is the background process of one tmux server. It drains the message queues,
// watches agents where hooks are silent, and serves sandboxed agents. All it knows is in the store.
package controller

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"amux/agents"
	"amux/alerts"
	"amux/board"
	"amux/events"
	"amux/grid"
	"amux/internal/channel"
	"amux/internal/config"
	"amux/internal/lock"
	"amux/internal/paths"
	"amux/internal/proc"
	"amux/messages"
	"amux/ops"
	"amux/pilot"
	"amux/providers"
	"amux/tmuxctl"
)

const (
	// pulse is how often processes are checked, which bounds how long a death goes unseen.
	pulse = 500 * time.Millisecond
	// audit is how often the store and tmux are read unprompted, in case a ring was lost.
	audit = 5 * time.Second
)

// errRestart ends the controller with a failure, so that the loop which started it starts another.
var errRestart = errors.New("restarting: the amux binary or the store was replaced")

type controller struct {
	events.Hub
	server    proc.ID
	log       *log
	jobs      *jobs
	ports     map[string]int // by task, where its guests call; 0 if each has a socket
	notifiers sync.RWMutex
	roster
	watcher
}

// Run serves a tmux server until it exits. It returns nil if no successor is needed.
func Run(ctx context.Context, state paths.State, socket tmuxctl.Socket, server proc.ID) error {
	run, name := state.Socket(string(socket)), ops.ControllerName(server)
	if !server.Alive() {
		return nil
	}
	release, err := lock.Try(run.Lock(name))
	if release == nil {
		return err
	}
	defer release()
	debug.SetGCPercent(40) // it lives long and holds little, and the default lets 4 MB of garbage gather
	c := &controller{server: server, ports: map[string]int{}, log: &log{path: run.Log()}}
	c.jobs, c.active, c.looks, c.hosts = newJobs(c.log), map[string]time.Time{}, map[string]look{}, map[string]proc.ID{}
	if c.Hub, err = ops.Connect(ctx, state, socket); err == nil {
		err = c.serve(ctx, name)
	}
	if !server.Alive() {
		_ = os.Remove(run.Lock(name))
		c.Wake()           // whoever looks now finds the agents dead
		c.notifiers.Lock() // a WaitGroup cannot be waited for while more may start
		return nil
	}
	if c.log.report(err); !errors.Is(err, errRestart) {
		backOff(ctx)
	}
	return err
}

func (c *controller) serve(ctx context.Context, name string) error {
	program, err := os.Stat(c.Run().Program())
	if err != nil {
		return err
	}
	unshown := make(chan string, mostUnshown)
	presence, err := c.Bells().ListenForWords(name, unshown)
	if err != nil {
		return err
	}
	defer presence.Close()
	changes, err := c.Bells().Listen(events.TopicChanges)
	if err != nil {
		return err
	}
	defer changes.Close()
	c.log.report(grid.Adopt(ctx, c.Hub))
	go c.show(unshown)

	var pulsed, audited time.Time
	for stale := true; ; {
		if now := time.Now(); !now.Truncate(pulse).Equal(pulsed.Truncate(pulse)) {
			if pulsed = now; !c.server.Alive() {
				return nil
			}
			if file, err := os.Stat(c.Run().Program()); c.DB.Replaced() || err == nil && !file.ModTime().Equal(program.ModTime()) {
				return errRestart
			}
			c.log.report(c.Tmux.Regain(ctx))
			if death := c.lostOne(); death || !pulsed.Truncate(audit).Equal(audited.Truncate(audit)) {
				written, err := c.audit(ctx, death)
				audited, stale = pulsed, stale || written
				c.log.report(err)
			}
			c.log.report(messages.Expire(ctx, c.Hub))
		}
		if stale {
			c.log.report(c.refresh(ctx))
		}
		pause, err := c.watch(ctx)
		c.log.report(err)
		select {
		case <-changes.C:
			stale = true
		case <-c.jobs.ended:
			stale = true
		case <-time.After(min(pause, untilNext(pulsed, pulse)-time.Since(pulsed))):
			stale = false
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// untilNext is the time to the next multiple of a period on the clock. Most of an idle process's cost is in waking, so its timers share that.
func untilNext(now time.Time, period time.Duration) time.Duration {
	return now.Truncate(period).Add(period).Sub(now)
}

// refresh reads the agents, and gives each a courier and a channel server while it needs them.
func (c *controller) refresh(ctx context.Context) error {
	if err := c.update(false); err != nil {
		return err
	}
	waiting, err := messages.Receivers(c.DB)
	wanted := map[string]bool{"alerts": true, "survey": true, "pilot": true, "tidy": true}
	c.jobs.start(ctx, "alerts", alerts.Raiser{Hub: c.Hub, Settings: c.alertSettings, Escalations: c.escalations, Piloted: board.Piloted, Pending: &c.notifiers, Report: c.log.report}.Run)
	c.jobs.start(ctx, "survey", c.survey)
	c.jobs.start(ctx, "tidy", c.tidy)
	c.jobs.start(ctx, "pilot", (&pilot.Pilot{Hub: c.Hub, Server: c.server, Report: c.log.report}).Run)
	for _, a := range c.team {
		if wanted["courier "+a.ID] = true; slices.Contains(waiting, a.ID) {
			c.jobs.start(ctx, "courier "+a.ID, func(ctx context.Context) error { return messages.Drain(ctx, c.Hub, a.ID) })
		}
		if a.Guest() {
			wanted[c.listenFor(ctx, a)] = true
		} else if p := providers.Named(a.Provider); a.Ending == "" && a.Access != agents.Full && p != nil && p.Sandboxed {
			wanted["channel "+a.ID] = true
			c.jobs.start(ctx, "channel "+a.ID, func(ctx context.Context) error {
				return channel.Serve(ctx, c.State.Channel(a.ID), ops.Serve(c.Hub, a.ID))
			})
		}
	}
	c.jobs.keepOnly(wanted)
	return err
}

// alertSettings reads the config afresh for each alert. A broken file must not silence them, so what could be read of it holds.
func (c *controller) alertSettings(dir string) config.Alerts {
	settings, err := grid.Settings(c.State, dir)
	c.log.report(err)
	return settings.Alerts
}

func (c *controller) escalations() (all []alerts.Escalation, err error) {
	cards, err := board.Unalerted(c.DB, c.Socket())
	for _, card := range cards {
		w, readErr := agents.WorkspaceByID(c.DB, card.WorkspaceID)
		all = append(all, alerts.Escalation{Card: int64(card.ID), Workspace: w, Title: card.String(), Agent: card.Assignee, Reason: card.Escalation, Take: card.TakeAlert})
		err = cmp.Or(err, readErr)
	}
	return all, err
}
