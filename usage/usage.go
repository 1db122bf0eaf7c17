// Package usage counts agents' tokens from their CLIs' own transcripts.
package usage

import (
	"bufio"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"amux/agents"
	"amux/events"
	"amux/internal/files"
	"amux/internal/store"
	"amux/providers"
)

// transcript is one file, counted up to Offset.
type transcript struct {
	AgentID string `db:"agent_id"`
	Path    string `db:"path"`
	Offset  int64  `db:"read"`
	providers.Tally
}

// Track notes that a file records an agent's conversation.
func Track(q store.Querier, agentID, path string) error {
	_, err := q.Exec(`INSERT OR IGNORE INTO transcripts (agent_id, path) VALUES (?, ?)`, agentID, path)
	return err
}

// Update counts what an agent's transcripts have gained, and reports whether they had.
func Update(q store.Querier, a events.Agent) (changed bool, err error) {
	p := providers.Named(a.Provider)
	if p == nil || p.Count == nil {
		return false, nil
	}
	all, err := store.All[transcript](q, `SELECT * FROM transcripts WHERE agent_id = ?`, a.ID)
	known := map[string]bool{}
	for _, t := range all {
		known[t.Path] = true
	}
	for i := 0; i < len(all) && err == nil; i++ {
		t := all[i]
		// Subagents have transcripts of their own, in a directory named after their parent's.
		dir := filepath.Join(strings.TrimSuffix(t.Path, ".jsonl"), "subagents")
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if path := filepath.Join(dir, entry.Name()); strings.HasSuffix(path, ".jsonl") && !known[path] {
				all, known[path] = append(all, transcript{AgentID: a.ID, Path: path}), true
			}
		}
		if t.read(p.Count); t.Offset != all[i].Offset {
			changed = true
			_, err = q.NamedExec(`INSERT OR REPLACE INTO transcripts (agent_id, path, read, input, cached, output, cost, last_id, last_output)
				VALUES (:agent_id, :path, :read, :input, :cached, :output, :cost, :last_id, :last_output)`, t)
		}
	}
	return changed, err
}

// read counts the whole lines after Offset. A file that cannot be read keeps its count.
func (t *transcript) read(count func(*providers.Tally, []byte)) {
	f, size, err := files.Open(t.Path)
	if err != nil {
		return
	}
	defer f.Close()
	if size <= t.Offset {
		return
	}
	const lineLimit = 4 << 20 // only a tool's output is longer, and it has no usage
	lines := bufio.NewReaderSize(io.NewSectionReader(f, t.Offset, size-t.Offset), int(min(lineLimit, size-t.Offset+1)))
	for skipped := 0; ; {
		line, err := lines.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) {
			skipped += len(line)
			continue
		}
		if err != nil {
			return
		}
		if skipped == 0 {
			count(&t.Tally, line)
		}
		t.Offset, skipped = t.Offset+int64(skipped+len(line)), 0
	}
}

// ByAgent returns the tokens of each agent in the socket's open tasks that has used any.
func ByAgent(q store.Querier, socket string) (map[string]providers.Tokens, error) {
	rows, err := store.All[transcript](q, `SELECT u.agent_id, u.input, u.cached, u.output, u.cost
		FROM tasks t JOIN agents a ON a.task_id = t.id JOIN transcripts u ON u.agent_id = a.id
		WHERE t.socket = ? AND t.phase IN ('live', 'lost')`, socket)
	totals := map[string]providers.Tokens{}
	for _, t := range rows {
		totals[t.AgentID] = totals[t.AgentID].Plus(t.Tokens)
	}
	return totals, err
}

// Prune forgets the transcripts of cleaned tasks.
func Prune(q store.Querier) error {
	_, err := q.Exec(`DELETE FROM transcripts WHERE agent_id IN (` + agents.CleanedIDs + `)`)
	return err
}
