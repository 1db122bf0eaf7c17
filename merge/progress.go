package merge

import (
	"fmt"

	"amux/agents"
	"amux/internal/store"
	"amux/internal/text"
)

// Progress is how an agent's branch stood when it was last surveyed.
type Progress struct {
	Ahead int    `db:"ahead" json:"ahead"`       // commits that the integration branch lacks
	Dirty int    `db:"dirty" json:"uncommitted"` // files
	Merge Status `db:"merge" json:"merge"`       // of its newest request, unless it has committed since
	// Tips is its commit and the integration branch's, or "" if neither has moved since the task began.
	Tips      string  `db:"tips" json:"-"`
	Conflicts []Clash `db:"-" json:"conflicts"`
}

// Clash is a conflict to expect.
type Clash struct {
	With  string   `json:"with"` // a teammate, or "integration"
	Files []string `json:"files"`
}

func (c Clash) String() string {
	return fmt.Sprintf("would conflict with %s in %s", c.With, text.List(c.Files))
}

// ByAgent returns the progress of every agent in the socket's open tasks, or with an id in one workspace's. It runs no git.
func ByAgent(q store.Querier, socket, workspaceID string) (map[string]Progress, error) {
	const open = `t.socket = ? AND ? IN ('', t.workspace_id) AND t.phase IN ('live', 'lost')`
	rows, err := store.All[struct {
		ID, Key string
		Progress
	}](q, `SELECT a.id, t.id || a.name AS key, coalesce(s.ahead, 0) AS ahead, coalesce(s.dirty, 0) AS dirty, coalesce(s.tip || s.onto, '') AS tips,
		coalesce((SELECT iif(m.tip = s.tip OR s.tip IS NULL OR m.status = 'merged' AND s.ahead = 0 OR m.status IN ('queued', 'running'), m.status, '')
			FROM merges m WHERE m.agent_id = a.id AND m.status NOT IN ('up-to-date', 'withdrawn') ORDER BY m.id DESC LIMIT 1), '') AS merge
		FROM tasks t JOIN agents a ON a.task_id = t.id LEFT JOIN standings s ON s.agent_id = a.id WHERE `+open, socket, workspaceID)
	if err != nil {
		return nil, err
	}
	forecasts, err := store.All[forecast](q, `SELECT f.* FROM tasks t JOIN forecasts f ON f.task_id = t.id WHERE length(f.files) > 0 AND `+open, socket, workspaceID)
	clashes := map[string][]Clash{}
	for _, f := range forecasts {
		a, b := f.TaskID+f.A, f.TaskID+f.B // a name is unique only in its workspace
		clashes[a] = append(clashes[a], Clash{f.B, f.Files})
		clashes[b] = append(clashes[b], Clash{f.A, f.Files})
	}
	all := make(map[string]Progress, len(rows))
	for _, row := range rows {
		row.Conflicts = append([]Clash{}, clashes[row.Key]...)
		all[row.ID] = row.Progress
	}
	return all, err
}

// Prune forgets the surveys of cleaned tasks.
func Prune(q store.Querier) error {
	_, err := q.Exec(`DELETE FROM standings WHERE agent_id IN (` + agents.CleanedIDs + `);
		DELETE FROM forecasts WHERE task_id IN (SELECT id FROM tasks WHERE phase = 'cleaned')`)
	return err
}
