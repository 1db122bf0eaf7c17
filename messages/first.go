package messages

import (
	"amux/events"
	"amux/internal/store"
	"amux/providers"
)

// argumentLimit keeps a first prompt under the 128 KiB that Linux allows one argument.
const argumentLimit = 100_000

// TakeFirst has a new agent's launch prepared with the head of its queue as its CLI's first prompt, or with "" if that must wait to be typed.
// It claims the message only afterwards, so a launch that fails leaves it queued.
func TakeFirst(q store.Querier, a events.Agent, prepare func(prompt string) error) error {
	m, err := head(q, a.ID)
	if err != nil {
		return err
	}
	if m == nil || !m.fitsLaunch(a) {
		return prepare("")
	}
	if err := prepare(m.Text()); err != nil {
		return err
	}
	switch claimed, err := m.claim(q, AtLaunch, ""); {
	case err != nil:
		return err
	case !claimed: // it was withdrawn or added to meanwhile
		return prepare("")
	}
	return m.markSent(q)
}

// fitsLaunch reports whether the message can go on the command line of the agent's CLI.
func (m Message) fitsLaunch(a events.Agent) bool {
	p := providers.Named(a.Provider)
	needsDisarming := p != nil && p.Disarm != nil && p.Disarm(m.Body) != m.Body
	return m.Stage == queued && m.Kind != Command && a.Session == "" && len(m.Text()) <= argumentLimit && !needsDisarming
}

// Launching reports whether the agent's CLI has yet to take the first prompt that it was started with.
func Launching(q store.Querier, agentID string) (bool, error) {
	m, err := head(q, agentID)
	return m != nil && m.Route == AtLaunch, err
}
