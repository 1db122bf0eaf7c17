package messages

import (
	"context"
	"strings"
	"unicode"

	"amux/agents"
	"amux/internal/store"
	"amux/providers"
	"amux/tmuxctl"
)

// Some CLIs take Enter only a while after a paste. The two are then separate acts of typing, and the pane's
// mark says how far a message has got: it starts with pastedMark after the first, and is the receipt after the second.
func (m Message) pastedMark() string { return m.Receipt + "-pasted" }

func (m Message) pastedBy(mark string) bool { return strings.HasPrefix(mark, m.pastedMark()) }

// enter presses Enter for a message that is pasted, once its CLI has shown it, shows nothing else, and will take the key.
func (c *courier) enter(ctx context.Context, m Message, pane tmuxctl.Pane) (bool, error) {
	p, late := providers.Named(c.agent.Provider), m.Sent.Age() >= proofWait
	showing := func(holds func(providers.Sight) bool) func(tmuxctl.Pane) bool {
		return func(pane tmuxctl.Pane) bool {
			sight := p.Read(pane, Contact(c.agent))
			return m.pastedBy(pane.Typed) && sight.State == agents.Idle && holds(sight)
		}
	}
	ready := showing(func(s providers.Sight) bool {
		// After so long, even a placeholder of the right size may stand for a person's paste.
		return !late && m.mayFoldTo(s.Draft) || s.Draft != "" && m.endsAs(s.Draft)
	})
	blank := showing(func(s providers.Sight) bool { return s.Blank })

	var err error
	var settled bool
	if late && blank(pane) { // wiped, or only not drawn yet
		if pane, settled, err = providers.Outwait(ctx, c.Tmux, pane, m.pastedMark(), blank); settled {
			return true, m.unsend(c.DB, c.agent.Name+" did not take the paste") // with no Enter, it has surely not arrived
		}
	}
	if err == nil && ready(pane) {
		pane, settled, err = p.Settle(ctx, c.Tmux, pane, m.pastedMark(), ready)
	}
	if err != nil {
		return false, err
	}
	if settled {
		pressed := store.Now()
		mark, err := c.Tmux.Type(ctx, pane, tmuxctl.Keys{Token: m.Receipt, Raw: "\r", Still: true})
		if err != nil {
			return false, err // resume reads the mark
		}
		if mark == m.Receipt {
			m.Sent = pressed // the wait for proof begins now
			return true, m.markSent(c.DB)
		}
	}
	if !late {
		return false, nil
	}
	defer c.Wake(c.agent.ID)
	return true, m.finish(c.DB, Undelivered, c.agent.Name+"'s input box changed or froze as the text went in, so Enter was not pressed")
}

// endsAs reports whether a box ends as this message does, and no person has typed before or after it.
// Only letters, digits and ASCII marks count, since a box adds scroll bars; and no backslash, since amux adds escapes.
func (m Message) endsAs(draft string) bool {
	const enough = 16
	letters := func(s string) []rune {
		return []rune(strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || unicode.IsDigit(r) || r < unicode.MaxASCII && r != '\\' {
				return r
			}
			return -1
		}, essence(s)))
	}
	if strings.Index(draft, envelopeStart) > 0 || strings.Count(draft, envelopeStart) > strings.Count(m.Text(), envelopeStart) {
		return false
	}
	shown := letters(draft)
	return strings.HasSuffix(string(letters(m.Text())), string(shown[max(len(shown)-enough, 0):]))
}
