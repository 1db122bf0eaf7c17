package messages

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"amux/agents"
	"amux/events"
	"amux/internal/proc"
	"amux/internal/store"
	"amux/providers"
	"amux/tmuxctl"
)

// plan is what to do next about the message at the head of a queue. Exactly one field is set.
type plan struct {
	paste string // type this, then Enter
	post  bool   // hand it to the CLI's inbox
	erase string // first clear what amux left in the box, with these keys
	hold  string // wait, for this reason
	fail  string
}

// situation is everything that the choice of route rests on.
type situation struct {
	agent    events.Agent
	pane     tmuxctl.Pane
	provider *providers.Provider
	sight    providers.Sight
	early    store.Time // since when its box has looked early
	previous *Message   // the last one typed into this pane
	unread   bool       // its terminal holds keys that it has not read
	posted   int        // how many went to its inbox in the last minute
}

func (c *courier) situation(m Message, pane tmuxctl.Pane) (s situation, err error) {
	a, q := c.agent, c.DB
	s = situation{agent: a, pane: pane, provider: providers.Named(a.Provider)}
	if s.previous, err = lastTyped(q, a.ID); err != nil || s.provider == nil {
		return s, err
	}
	s.sight, s.unread = s.provider.Read(pane, Contact(a)), proc.Unread(pane.TTY)
	if s.sight.Early {
		s.early = cmp.Or(c.early, store.Now())
	}
	c.early = s.early
	const recent = `SELECT count(*) FROM (SELECT route, sent FROM messages WHERE receiver_id = ? AND id < ? ORDER BY id DESC LIMIT 500) WHERE route = 'inbox' AND sent > ?`
	err = q.Get(&s.posted, recent, a.ID, m.ID, store.Now().Add(-time.Minute))
	return s, err
}

// Contact is what a provider needs to know of an agent.
func Contact(a events.Agent) providers.Contact {
	return providers.Contact{
		Agent: a.Agent, Reporter: a.Reporter, Session: a.Session, Inbox: a.Inbox,
		Interrupted: strings.HasPrefix(a.Detail, providers.Interrupted),
		JustBusy:    a.State == agents.Busy && a.Heard.Age() < 10*time.Second,
	}
}

// The keys that empty a box: end of line, Ctrl-U for each line, and a backspace to leave any mode.
// Claude Code takes 64 keys or more in one write as a paste.
var eraseKeys = "\x05" + strings.Repeat("\x15", 31) + "\x7f"

// route is the one place that decides how a message goes to an idle agent.
func route(m Message, s situation) plan {
	if s.provider == nil {
		return routeToProgram(m, s)
	}
	name, contact, sight := s.agent.Name, Contact(s.agent), s.sight
	switch {
	case sight.Dialog != "":
		return plan{hold: fmt.Sprintf("%s needs input (%s)", name, sight.Dialog)}
	case sight.State == agents.Busy, sight.Background && s.agent.Heard.Age() < turnEnd:
		return plan{hold: name + " is busy"}
	case !sight.Box, sight.State == "" && !sight.Background:
		return plan{hold: name + ": " + providers.Unreadable}
	case sight.Early && max(s.early, s.agent.Since).Age() < opening:
		return plan{hold: name + " is opening its conversation"}
	case s.unread: // they may be a person's, which the box does not show yet
		return plan{hold: name + " has not read the last keys typed in its pane"}
	}

	envelope, body := m.envelope(), m.quoted()
	if s.provider.Disarm != nil {
		body = s.provider.Disarm(body)
	}
	if s.provider.Disarm != nil && s.provider.Inbox == nil {
		envelope = s.provider.Disarm(envelope) // a sender's label starts with @
	}
	// The final space keeps a trailing \ or @word from taking the Enter.
	paste := plan{paste: envelope + body + " "}
	inbox := func() bool {
		return m.Kind != Command && !s.agent.Guest() && s.provider.Inbox != nil && s.provider.Inbox.Open(contact, s.pane, m.Text(), s.posted)
	}
	// Esc puts a prompt back in the box for the person to edit, so even amux's own text gets a while.
	stale := !sight.Blank && !sight.Background && s.previous != nil && max(s.previous.Sent, s.agent.Since).Age() >= proofWait
	switch {
	case sight.Blank && !sight.Background && body == m.quoted():
		return paste
	// A person may well type the words of a message that got through, but not its envelope.
	case stale && s.previous.leftIn(sight.Draft) && (s.previous.Status != Delivered || strings.HasPrefix(sight.Draft, envelopeStart)):
		return plan{erase: cmp.Or(s.provider.Erase, eraseKeys)}
	case inbox():
		return plan{post: true}
	case sight.Background:
		// A subagent can raise a dialog at any moment, and Enter would answer it.
		return plan{hold: name + " is busy in the background"}
	case sight.Blank:
		return paste
	case stale && s.previous.Status != Delivered && s.previous.foldedIn(sight.Draft):
		return plan{erase: cmp.Or(s.provider.Erase, eraseKeys)}
	}
	return plan{hold: name + " has a draft in its input box"}
}

// opening bounds the wait at a box that looks early, since a user's settings can make any look so.
const opening = 10 * time.Second

// turnEnd is how long a CLI may go on calling itself busy after its Stop hook; measured at under 100 ms.
const turnEnd = time.Second

// routeToProgram serves a command whose screen amux cannot read, and which vouches for itself by emitting events.
func routeToProgram(m Message, s situation) plan {
	// tmux cannot tell whether a program takes bracketed pastes. One that does not reads each line as a prompt, and a tab as a key.
	text := strings.NewReplacer("\n", " ", "\t", " ").Replace(m.Text())
	if len(text) > proc.LineLimit && (s.agent.Presence == agents.ReadsLines || !s.agent.Guest() && proc.LineMode(s.pane.TTY)) {
		return plan{fail: fmt.Sprintf("%s reads whole lines, and a terminal cuts those at %d bytes; send a file's path instead", s.agent.Name, proc.LineLimit)}
	}
	if p := s.previous; p != nil && p.Status != Delivered && p.Receipt == s.pane.Typed && !p.Unverified {
		return plan{erase: "\x15"} // it may still be in the program's line buffer
	}
	return plan{paste: text}
}

// firstEvent is how long a sender waits for a new command to emit an event.
const firstEvent = 10 * time.Second

// admit holds or fails a message whose receiver is no program that asked for it. It needs no look at the pane.
func admit(m Message, a events.Agent) (plan, bool) {
	root, _ := a.Process.Info()
	leader, _ := root.Leader()
	const hint = "; nothing was typed (a person can pass --unverified)"
	switch {
	case a.Guest() && a.Presence == "":
		return plan{hold: "the pane is not connected to " + a.Name + "'s guest"}, false
	case m.Unverified && a.Provider == "":
		return plan{}, true
	case leader.ShellUse() == proc.Interactive && (a.Provider == "" || a.State == agents.Idle):
		return plan{fail: a.Name + " is at a shell prompt, which would run the text as a command" + hint}, false
	case a.Provider != "", a.Reporter.Reading(), a.Presence == agents.ReadsKeys, a.Presence == agents.ReadsLines:
		return plan{}, true
	}
	why := "no program that ran `amux event emit` is reading " + a.Name + "'s terminal"
	if m.Deadline != 0 && a.State == agents.Idle && (a.Reporter != "" || a.Since.Age() > firstEvent-Settle) {
		return plan{fail: why + hint}, false
	}
	return plan{hold: why}, false
}

// Settle is how long a command that says nothing counts as starting.
const Settle = 3 * time.Second
