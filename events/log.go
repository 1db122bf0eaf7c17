package events

import (
	"amux/agents"
	"amux/internal/store"
	"amux/internal/text"
)

// Event is one entry of the log.
type Event struct {
	ID        int64        `db:"id" json:"id"`
	Time      store.Time   `db:"ts" json:"ts"`
	Kind      agents.Kind  `db:"kind" json:"kind"`
	State     agents.State `db:"state" json:"state"` // afterwards
	Pane      string       `db:"pane" json:"pane"`
	Name      string       `db:"name" json:"name"`
	Workspace string       `db:"workspace" json:"workspace"`
	Task      string       `db:"task" json:"task"`
	Detail    string       `db:"detail" json:"detail"`
}

// Append logs a report and updates a, which must have been read in the same transaction.
func Append(tx store.Querier, a *Agent, r agents.Report) error {
	now, before := store.Now(), a.Status
	a.Status = Resolve(a.Status, r, now)
	a.Restorable = a.Ending.Restorable()
	if _, err := tx.Exec(`INSERT INTO events (ts, agent_id, pane, kind, state, detail, was, began) VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
		now, a.ID, a.Pane, r.Kind, a.State, text.Line(r.Detail, detailLimit), before.State, before.Since); err != nil {
		return err
	}
	return a.saveStatus(tx)
}

// Filter picks events of one socket. Empty fields match all.
type Filter struct {
	Socket, AgentID, Workspace, Task string
	After                            int64
	Newest                           int // negative for all
}

// Tail lists events, oldest first.
func Tail(q store.Querier, f Filter) ([]Event, error) {
	var where store.Where
	where.And("e.id > ?", f.After)
	where.Equal("t.socket", f.Socket, "e.agent_id", f.AgentID, "t.workspace", f.Workspace, "t.name", f.Task)
	return store.Newest[Event](q, `SELECT e.id, e.ts, e.kind, e.state, e.pane, e.detail, a.name, t.workspace, t.name AS task
		FROM events e CROSS JOIN agents a ON a.id = e.agent_id CROSS JOIN tasks t ON t.id = a.task_id`, where, "e.id", f.Newest)
}

// Newest is the id of the last event logged.
func Newest(q store.Querier) (id int64, err error) {
	err = q.Get(&id, `SELECT coalesce(max(id), 0) FROM events`)
	return id, err
}

// SpawnedSince reports whether an agent has started again since a time.
func SpawnedSince(q store.Querier, agentID string, t store.Time) (spawned bool, err error) {
	err = q.Get(&spawned, `SELECT EXISTS (SELECT 1 FROM events WHERE agent_id = ? AND kind = 'spawn' AND ts > ?)`, agentID, t)
	return spawned, err
}
