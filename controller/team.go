package controller

import (
	"context"
	"maps"
	"slices"
	"time"

	"amux/agents"
	"amux/events"
	"amux/internal/proc"
	"amux/ops"
	"amux/tmuxctl"
)

// roster is the controller's copy of its server's agents. At rest it costs no reading, however many they are.
type roster struct {
	team    []events.Agent
	cursor  int64     // the last event that it reflects
	read    time.Time // when all of it was last read
	checked int       // the agent whose process was last looked at closely
	// hosts are the processes of the agents from outside, by id. They have no pane, but may hold cards.
	hosts map[string]proc.ID
	// active is when each pane's window last had output, as of the last audit.
	active map[string]time.Time
}

// update reads the agents that have had news, or with whole all of them.
func (c *controller) update(whole bool) error {
	const mostNews = 2000 // past this, reading everyone is quicker
	newest, err := events.Newest(c.DB)
	var news []events.Agent
	// A guest's presence changes with no event.
	switch whole = whole || newest-c.cursor > mostNews || slices.ContainsFunc(c.team, events.Agent.Guest); {
	case err != nil:
	case whole:
		c.read = time.Now()
		news, err = events.Open(c.DB, c.Socket())
	case newest != c.cursor:
		news, err = events.Changed(c.DB, c.cursor, newest)
	}
	if err != nil {
		return err
	}
	if c.cursor = newest; whole {
		c.team, c.hosts, news = news, map[string]proc.ID{}, nil
	}
	for _, a := range news {
		if i := slices.IndexFunc(c.team, func(old events.Agent) bool { return old.ID == a.ID }); i >= 0 {
			c.team[i] = a
		} else {
			c.team = append(c.team, a)
		}
	}
	for _, a := range c.team {
		if a.Phase == agents.Outside && a.Ending == "" {
			c.hosts[a.ID] = a.Process
		}
	}
	c.team = slices.DeleteFunc(c.team, func(a events.Agent) bool {
		return a.Server != c.server || a.Phase != agents.Live && a.Phase != agents.Lost
	})
	if whole {
		maps.DeleteFunc(c.looks, func(id string, _ look) bool {
			return !slices.ContainsFunc(c.team, func(a events.Agent) bool { return a.ID == id })
		})
	}
	return nil
}

// lostOne reports whether an agent's process has gone. A signal finds nearly every death; the close look
// that also finds a zombie goes round a few agents at a time.
func (c *controller) lostOne() bool {
	const few = 16
	for i, a := range c.team {
		closely := (i-c.checked%len(c.team)+len(c.team))%len(c.team) < few
		if a.Ending == "" && (closely || !a.Process.Signallable() || a.Raw() && a.Provider != "") && !a.Running() {
			return true
		}
	}
	c.checked += few
	for _, process := range c.hosts {
		if !process.Alive() {
			return true
		}
	}
	return false
}

// audit logs deaths, and mends the state shown on panes where two hooks raced or one was killed.
// It reports whether the store is worth reading again.
func (c *controller) audit(ctx context.Context, death bool) (bool, error) {
	if !death && !c.DB.WrittenSince(c.read) {
		if panes, err := c.Tmux.Panes(ctx); err != nil || len(c.astray(panes)) == 0 {
			return false, err
		}
	}
	panes, err := c.Sync(ctx)
	if err == nil {
		err = c.update(true)
	}
	if err == nil {
		c.Announce(slices.DeleteFunc(c.astray(panes), func(a events.Agent) bool { return c.active[a.Pane].IsZero() })...)
	}
	return true, err
}

// mostUnshown is how many changes of state may gather during one call to tmux, besides those that the bell holds.
const mostUnshown = 100

// show puts on the panes the states that hooks have changed, for as long as the process lives.
func (c *controller) show(ids <-chan string) {
	for id := range ids {
		batch := map[string]bool{id: true}
		for range len(ids) {
			batch[<-ids] = true
		}
		var changed []events.Agent
		for id := range batch {
			a, err := events.ByID(c.DB, id)
			if c.log.report(err); a != nil {
				changed = append(changed, *a)
			}
		}
		c.Show(changed...)
	}
}

// astray lists the agents whose pane shows another state, or that have lost theirs unnoticed.
func (c *controller) astray(panes []tmuxctl.Pane) (found []events.Agent) {
	shown := make(map[string]string, len(panes))
	clear(c.active)
	for _, p := range panes {
		shown[p.ID], c.active[p.ID] = p.State, time.Unix(int64(p.Activity)+1, 0)
	}
	for _, a := range c.team {
		if state, seated := shown[a.Pane]; seated && state != string(a.State) || !seated && a.Ending == "" {
			found = append(found, a)
		}
	}
	return found
}

// tidy applies the rules for what is kept: soon after the start, so as not to slow that, and then every hour.
func (c *controller) tidy(ctx context.Context) error {
	const tick, ticksBetween = 30 * time.Second, 120
	for i := 0; ; i++ {
		select {
		case <-time.After(tick):
		case <-ctx.Done():
			return nil
		}
		if c.log.report(c.DB.TrimWAL()); i%ticksBetween == 0 {
			_, err := ops.Prune(ctx, c.Hub, false)
			c.log.report(err)
		}
	}
}
