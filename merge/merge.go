// Package merge brings agents' branches into their task's integration branch.
package merge

import (
	"fmt"

	"amux/internal/store"
	"amux/internal/text"
)

// Status is the outcome for one branch.
type Status string

// The outcomes.
const (
	Merged   Status = "merged"
	UpToDate Status = "up-to-date"
	Conflict Status = "conflict"
	Failed   Status = "failed"
	running  Status = "running" // stored before git starts, so that a kill can be repaired
)

// Open reports whether the outcome is still to come.
func (s Status) Open() bool { return s == running }

// Merge is what happened to one agent's branch.
type Merge struct {
	Agent   string `db:"agent" json:"agent"`
	Branch  string `db:"branch" json:"branch"`
	Status  Status `db:"status" json:"status"`
	Tip     string `db:"tip" json:"commit"`
	Commits int    `db:"commits" json:"commits"`
	Added   int    `db:"added" json:"added"`
	Removed int    `db:"removed" json:"removed"`
	Reason  string `db:"reason" json:"reason"`

	Conflicts   []string `db:"-" json:"conflicts"`
	Uncommitted []string `db:"-" json:"uncommitted"` // left in the agent's worktree
	Elsewhere   string   `db:"-" json:"elsewhere"`   // what its worktree has checked out, if not its branch

	ID      int64      `db:"id" json:"-"`
	Time    store.Time `db:"ts" json:"-"`
	TaskID  string     `db:"task_id" json:"-"`
	AgentID string     `db:"agent_id" json:"-"`
	Onto    string     `db:"onto" json:"-"`
}

// OK reports whether the branch is in the integration branch.
func (m Merge) OK() bool { return m.Status == Merged || m.Status == UpToDate }

func (m Merge) String() string {
	switch m.Status {
	case Merged:
		return fmt.Sprintf("merged %s: %s, +%d -%d", m.Agent, text.Count(m.Commits, "commit"), m.Added, m.Removed)
	case UpToDate:
		return m.Agent + " has no new commits"
	}
	return fmt.Sprintf("%s was not merged: %s", m.Agent, m.Reason)
}

func (m *Merge) begin(q store.Querier) error {
	m.Time, m.Status = store.Now(), running
	result, err := q.NamedExec(`INSERT INTO merges (ts, task_id, agent_id, agent, branch, tip, onto, status, commits, added, removed, reason)
		VALUES (:ts, :task_id, :agent_id, :agent, :branch, :tip, :onto, :status, :commits, :added, :removed, :reason)`, m)
	if err == nil {
		m.ID, err = result.LastInsertId()
	}
	return err
}

func (m Merge) save(q store.Querier) error {
	_, err := q.NamedExec(`UPDATE merges SET status = :status, commits = :commits, added = :added, removed = :removed, reason = :reason WHERE id = :id`, m)
	return err
}
