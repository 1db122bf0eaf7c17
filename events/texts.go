package events

import (
	"amux/agents"
	"amux/internal/store"
)

// Text is a kind of text of which only an agent's latest is kept.
type Text string

// The kinds.
const (
	Result   Text = "result" // the last message of its last turn
	Briefing Text = "briefing"
)

// Keep replaces the agent's text.
func (kind Text) Keep(q store.Querier, agentID, text string) error {
	_, err := q.Exec(`INSERT OR REPLACE INTO texts (agent_id, kind, text) VALUES (?, ?, ?)`, agentID, kind, text)
	return err
}

// Of returns the agent's text, or "".
func (kind Text) Of(q store.Querier, agentID string) (text string, err error) {
	err = q.Get(&text, `SELECT coalesce((SELECT text FROM texts WHERE agent_id = ? AND kind = ?), '')`, agentID, kind)
	return text, err
}

// SetBriefed records whether the agent has its briefing. One that has not gets it from its next hook.
func SetBriefed(q store.Querier, agentID string, briefed bool) error {
	_, err := q.Exec(`UPDATE status SET briefed = ? WHERE agent_id = ?`, briefed, agentID)
	return err
}

// PruneTexts deletes those of cleaned tasks, whose agents no command can name.
func PruneTexts(q store.Querier) error {
	_, err := q.Exec(`DELETE FROM texts WHERE agent_id IN (` + agents.CleanedIDs + `)`)
	return err
}
