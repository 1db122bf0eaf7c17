package messages

import (
	"amux/agents"
	"amux/events"
	"amux/internal/store"
)

// ProveByPrompt marks delivered each message to a that the prompt holds whole, and reports whether any changed.
func ProveByPrompt(tx store.Querier, a events.Agent, prompt string) (changed bool, err error) {
	for _, id := range envelopeIDs(prompt) {
		m, err := store.One[Message](tx, `SELECT * FROM messages WHERE id = ? AND receiver_id = ? AND sent > 0 AND status != 'delivered'`, id, a.ID)
		switch {
		case err != nil:
		case m == nil:
			continue
		case m.wholeIn(prompt):
			err = m.finish(tx, Delivered, "")
		default:
			err = m.finish(tx, Undelivered, a.Name+" took only part of the text; it was not typed again")
		}
		if err != nil {
			return false, err
		}
		changed = true
	}
	return changed, nil
}

// ProveByBusy is for programs that report no prompt text: the first busy after typing is their proof.
// a is the agent as it was before that event.
func ProveByBusy(tx store.Querier, a events.Agent) (bool, error) {
	m, err := lastTyped(tx, a.ID)
	if err != nil || m == nil || m.Status == Delivered || a.State == agents.Busy || m.Stage == done && a.Since > m.Sent {
		return false, err
	}
	return true, m.finish(tx, Delivered, "")
}

func lastTyped(q store.Querier, receiverID string) (*Message, error) {
	return store.One[Message](q, `SELECT * FROM messages WHERE receiver_id = ? AND route = 'typed' ORDER BY id DESC LIMIT 1`, receiverID)
}
