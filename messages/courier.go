package messages

import (
	"context"
	"errors"
	"fmt"
	"time"

	"amux/agents"
	"amux/events"
	"amux/internal/store"
	"amux/providers"
	"amux/tmuxctl"
)

const (
	// proofWait is how long an idle agent has to report a message before the queue moves on.
	// It covers a slow hook and the 10 s at which Codex polls its inbox.
	proofWait = 15 * time.Second
	// unverifiedWait is the same for a program that has never reported anything.
	unverifiedWait = 2 * time.Second
	// pasteRate lengthens the wait for a long text, in bytes a second. Codex reads 140,000 on an idle machine.
	pasteRate = 20_000
	// A screen announces nothing, so it is looked at again: soon at first, since a CLI is ready
	// within milliseconds of its Stop hook, and then less often.
	firstLook, lastLook = 3 * time.Millisecond, time.Second
)

// courier serves one agent's queue. It keeps nothing that a successor would need.
type courier struct {
	events.Hub
	agent events.Agent
	early store.Time // as in its last situation; a successor only waits anew
}

// Drain delivers an agent's messages in order, one at a time, until its queue is empty. Only the controller calls it.
func Drain(ctx context.Context, h events.Hub, agentID string) error {
	bell, err := h.Bells().Listen(agentID)
	if err != nil {
		return err
	}
	defer bell.Close()
	c := courier{Hub: h}
	for stuck := time.Now(); ; {
		m, err := head(h.DB, agentID)
		if err != nil || m == nil {
			return err
		}
		heard := c.agent.Heard
		if c.agent, err = h.Fresh(ctx, agentID); err != nil {
			return err
		}
		moved, err := c.step(ctx, *m)
		if err != nil {
			return fmt.Errorf("message #%d: %w", m.ID, err)
		}
		if moved || heard != c.agent.Heard {
			stuck = time.Now()
		}
		if moved {
			continue
		}
		pause := min(firstLook+time.Since(stuck)/4, lastLook)
		if m.Stage == sent || c.agent.State != agents.Idle && c.agent.State != agents.Starting {
			pause = lastLook // the news will ring
		}
		if err := bell.Wait(ctx, pause); err != nil {
			return err
		}
	}
}

// step does the next thing for the head of the queue, and reports whether there is more to do at once.
func (c *courier) step(ctx context.Context, m Message) (bool, error) {
	a := c.agent
	switch {
	case a.Gone():
		return true, Discard(ctx, c.Hub, a.Agent, Obstacle(a))
	case m.Stage == sending:
		return c.resume(ctx, m)
	case m.Stage == sent:
		return c.expectProof(ctx, m)
	case a.State == agents.Dead || !a.Running():
		return false, nil
	}
	p, admitted := admit(m, a)
	if !admitted {
		return c.follow(ctx, m, p, tmuxctl.Pane{})
	}
	if a.State != agents.Idle {
		return false, nil
	}
	panes, err := c.Tmux.Look(ctx, a.Pane)
	if err != nil {
		return false, errors.Join(err, m.hold(c.DB, a.Name+"'s pane cannot be read: "+err.Error()))
	}
	pane := panes[a.Pane]
	if pane.Dead || pane.PID != a.Process.PID() {
		return false, nil
	}
	s, err := c.situation(m, pane)
	if err != nil {
		return false, err
	}
	return c.follow(ctx, m, route(m, s), pane)
}

// follow carries out a plan.
func (c *courier) follow(ctx context.Context, m Message, p plan, pane tmuxctl.Pane) (moved bool, err error) {
	switch {
	case p.paste != "":
		return c.paste(ctx, m, p.paste, pane)
	case p.post:
		return c.post(ctx, m)
	case p.erase != "":
		_, err = c.Tmux.Type(ctx, pane, tmuxctl.Keys{Token: agents.NewID(), Raw: p.erase, Still: true})
		return false, err
	case p.fail != "":
		defer c.Wake(m.ReceiverID)
		return m.drop(c.DB, p.fail)
	}
	return false, m.hold(c.DB, p.hold)
}

// claim takes the message for a route, unless it was withdrawn or a hook has spoken since the look.
func (c *courier) claim(m *Message, route Route, receipt string) (claimed bool, err error) {
	err = c.DB.Tx(func(tx store.Querier) error {
		a, err := events.ByID(tx, c.agent.ID)
		if err == nil && a != nil && a.State == agents.Idle {
			claimed, err = m.claim(tx, route, receipt)
		}
		return err
	})
	return claimed && err == nil, err
}

func (c *courier) paste(ctx context.Context, m Message, text string, pane tmuxctl.Pane) (bool, error) {
	if claimed, err := c.claim(&m, Typed, agents.NewID()); !claimed {
		return false, err
	}
	keys := tmuxctl.Keys{Token: m.Receipt, Paste: text, Raw: "\r", Still: c.agent.Provider != ""}
	if p := providers.Named(c.agent.Provider); p != nil && p.Pause > 0 {
		keys.Token, keys.Raw = m.pastedMark(), ""
	}
	mark, err := c.Tmux.Type(ctx, pane, keys)
	switch {
	case err != nil:
		return false, err // it stays claimed, and resume finds out
	case mark == m.Receipt:
		return true, m.markSent(c.DB)
	case mark == m.pastedMark():
		return true, nil // resume goes on from there
	}
	return false, m.unsend(c.DB, c.agent.Name+"'s pane is changing, or its input is switched off")
}

func (c *courier) post(ctx context.Context, m Message) (bool, error) {
	if claimed, err := c.claim(&m, Inbox, c.agent.Session); !claimed {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, inboxLimit)
	defer cancel()
	err := providers.Named(c.agent.Provider).Inbox.Post(ctx, Contact(c.agent), m.inboxKey(), m.Text())
	if errors.Is(err, providers.ErrRefused) {
		return false, m.unsend(c.DB, "typing is unsafe and "+err.Error())
	}
	return true, errors.Join(err, m.markSent(c.DB))
}

// resume settles a claim whose controller was killed. A pane's mark says for certain whether the text went in.
func (c *courier) resume(ctx context.Context, m Message) (bool, error) {
	// A restored agent has a new pane, whose mark says nothing of the old one.
	restored, err := events.SpawnedSince(c.DB, c.agent.ID, m.Sent)
	if err != nil {
		return false, err
	}
	if m.Route != Typed || restored {
		return true, m.markSent(c.DB)
	}
	panes, err := c.Tmux.Look(ctx, c.agent.Pane)
	if err != nil {
		return false, err
	}
	pane, ok := panes[c.agent.Pane]
	if !ok || pane.PID != c.agent.Process.PID() || pane.Typed == m.Receipt {
		return true, m.markSent(c.DB)
	}
	if !pane.Dead && m.pastedBy(pane.Typed) {
		return c.enter(ctx, m, pane)
	}
	if !pane.Dead {
		// The killed call may still be on its way. Any new mark stops it, even another successor's.
		mark, err := c.Tmux.Type(ctx, pane, tmuxctl.Keys{Token: agents.NewID()})
		if err != nil || mark == pane.Typed || mark == m.Receipt || m.pastedBy(mark) {
			return false, err
		}
	}
	return true, m.unsend(c.DB, "")
}

// expectProof holds the queue while the agent may still report the message.
func (c *courier) expectProof(ctx context.Context, m Message) (bool, error) {
	a, limit := c.agent, proofWait+time.Duration(len(m.Body)/pasteRate)*time.Second
	if m.Kind == Command { // a CLI reports what it has made of one, and not the text
		began, err := events.WorkedSince(c.DB, a.ID, m.Sent)
		if err != nil {
			return false, err
		}
		if began {
			defer c.Wake(a.ID)
			return true, m.finish(c.DB, Delivered, "")
		}
	}
	if m.Unverified && a.Provider == "" && !a.Reporter.Alive() {
		limit = unverifiedWait
	}
	if a.State != agents.Dead && (a.State != agents.Idle || max(m.Sent, a.Since).Age() < limit) {
		return false, nil
	}
	defer c.Wake(a.ID)
	if m.recall(ctx, a) {
		return true, m.unsend(c.DB, a.Name+" did not read its inbox")
	}
	return true, m.finish(c.DB, Undelivered, m.unproven())
}
