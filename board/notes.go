// Package board holds what agents leave for each other to read when they choose.
package board

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"amux/internal/store"
	"amux/internal/text"
)

// NoteLimit is the longest note, in bytes.
const NoteLimit = 64 << 10

// The scopes and kinds of a note.
var (
	Scopes = []string{"agent", "task", "workspace"}
	Kinds  = []string{"note", "decision", "finding", "blocker"}
)

// cardScope is that of a comment, which is read with its card.
const cardScope = "card"

// Note is one entry.
type Note struct {
	ID        int64      `db:"id" json:"id"`
	Time      store.Time `db:"ts" json:"ts"`
	Scope     string     `db:"scope" json:"scope"`
	Kind      string     `db:"kind" json:"kind"`
	Text      string     `db:"text" json:"text"`
	Author    string     `db:"author" json:"author"`
	Workspace string     `db:"workspace" json:"workspace"`
	Task      string     `db:"task" json:"task"`
	Pinned    bool       `db:"pinned" json:"pinned,omitempty"` // in every briefing of those who can see it
	Card      ID         `db:"card" json:"card,omitempty"`
}

// Place is where a note is written or read. AgentID is empty for a person or amux itself.
type Place struct{ AgentID, TaskID, WorkspaceID string }

// Add stores a note and fills in its id and time.
func Add(q store.Querier, at Place, n *Note) error {
	switch {
	case len(n.Text) > NoteLimit:
		return fmt.Errorf("the note has %d bytes and the limit is %d; put it in a file and note the path", len(n.Text), NoteLimit)
	case text.Clean(n.Text) == "":
		return errors.New("the note is empty; give it some text")
	}
	if err := oneOf("kind", n.Kind, Kinds); err != nil {
		return err
	}
	audience := map[string]string{"agent": at.AgentID, "task": at.TaskID, "workspace": at.WorkspaceID}[n.Scope]
	if n.Card != 0 {
		audience = n.Card.String()
	} else if err := oneOf("scope", n.Scope, Scopes); err != nil {
		return err
	}
	if audience == "" {
		return errors.New("only an agent can keep a note to itself; pass --pane, or another --scope")
	}
	n.Time = store.Now()
	result, err := q.Exec(`INSERT INTO notes (ts, task_id, author_id, author, scope, audience, kind, text, workspace_id, pinned) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
		n.Time, at.TaskID, at.AgentID, n.Author, n.Scope, audience, n.Kind, n.Text, at.WorkspaceID, n.Pinned)
	if err == nil {
		n.ID, err = result.LastInsertId()
	}
	return err
}

func oneOf(what, value string, allowed []string) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return fmt.Errorf("%q is not a %s: use %s", value, what, strings.Join(allowed, ", "))
}

// Filter picks notes of one socket. Empty fields match all.
type Filter struct {
	Reader                               *Place // only what it may see
	Socket, Workspace, Task, Scope, Kind string
	Pinned                               bool
	Card                                 ID  // its comments, which are otherwise left out
	Newest                               int // negative for all
}

// Notes lists notes, oldest first.
func Notes(q store.Querier, f Filter) ([]Note, error) {
	if f.Scope != "" {
		if err := oneOf("scope", f.Scope, Scopes); err != nil {
			return nil, err
		}
	}
	if f.Kind != "" {
		if err := oneOf("kind", f.Kind, Kinds); err != nil {
			return nil, err
		}
	}
	var where store.Where
	where.Equal("w.socket", f.Socket, "w.name", f.Workspace, "t.name", f.Task, "n.scope", f.Scope, "n.kind", f.Kind)
	if r := f.Reader; r != nil {
		where.And("n.audience IN (?, ?, ?)", r.AgentID, r.TaskID, r.WorkspaceID)
	}
	if f.Pinned {
		where.And("n.pinned")
	}
	if f.Card != 0 {
		where.And("n.audience = ?", f.Card.String())
	} else {
		where.And("n.scope != ?", cardScope)
	}
	return store.Newest[Note](q, `SELECT n.id, n.ts, n.scope, n.kind, n.text, n.author, n.pinned, w.name AS workspace, coalesce(t.name, '') AS task
		FROM notes n CROSS JOIN workspaces w ON w.id = n.workspace_id LEFT JOIN tasks t ON t.id = n.task_id`, where, "n.id", f.Newest)
}

// CountPinned counts the pinned notes that a reader can see.
func CountPinned(q store.Querier, at Place) (n int, err error) {
	err = q.Get(&n, `SELECT count(*) FROM notes WHERE pinned AND audience IN (?, ?, ?)`, at.AgentID, at.TaskID, at.WorkspaceID)
	return n, err
}

// Unpin takes a note out of briefings. With an author, it must be theirs.
func Unpin(q store.Querier, id int64, authorID string) error {
	found, err := store.Changed(q, `UPDATE notes SET pinned = 0 WHERE id = ? AND pinned AND ? IN ('', author_id)`, id, authorID)
	if err == nil && !found {
		err = fmt.Errorf("note #%d is not pinned, or not yours to unpin; `amux notes --pinned` lists them", id)
	}
	return err
}
