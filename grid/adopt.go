package grid

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"slices"

	"amux/agents"
	"amux/events"
	"amux/internal/proc"
	"amux/internal/store"
	"amux/tmuxctl"
)

// record is kept on each pane, so that a running agent can join a new store.
type record struct {
	Task  agents.Task
	Agent agents.Agent
	// The agent's JSON leaves these out.
	ParentID, Sponsor string
	Depth             int
}

func recordOf(pane tmuxctl.Record) (r record) {
	if data, err := base64.StdEncoding.DecodeString(pane.Data); err != nil || json.Unmarshal(data, &r) != nil {
		return record{}
	}
	return r
}

// Adopt enters the tasks that run on the server and are missing from the store, as after a damaged one was moved aside.
func Adopt(ctx context.Context, h events.Hub) error {
	panes, err := h.Tmux.Records(ctx)
	if err != nil {
		return err
	}
	records, started := make([]record, len(panes)), map[string]bool{}
	for i, pane := range panes {
		r := recordOf(pane)
		records[i] = r
		if r.Agent.ID == "" {
			continue // a person has overwritten the option
		}
		// A task whose launchers are all at their gate, or gone, may be a spawn that is being undone.
		if argv := proc.Args(pane.PID); len(argv) > 0 && !slices.Contains(argv, r.Agent.ID) {
			started[r.Task.ID] = true
		}
	}
	if len(started) == 0 {
		return nil
	}
	return h.DB.Tx(func(tx store.Querier) error {
		for i, r := range records {
			if started[r.Task.ID] {
				if err := r.adopt(tx, panes[i]); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

func (r record) adopt(tx store.Querier, pane tmuxctl.Record) error {
	var known bool // also while it is being added
	if err := tx.Get(&known, `SELECT EXISTS (SELECT 1 FROM agents WHERE id = ?)`, r.Agent.ID); err != nil || known {
		return err
	}
	t, err := agents.TaskByID(tx, r.Task.ID)
	if err != nil || t != nil && t.Phase != agents.Live {
		return err
	}
	r.Task.Phase, r.Task.Server, r.Agent.TaskID = agents.Live, proc.Identify(pane.ServerPID), r.Task.ID
	r.Agent.ParentID, r.Agent.Sponsor, r.Agent.Depth = r.ParentID, r.Sponsor, r.Depth
	if err := r.Task.Save(tx); err != nil {
		return err
	}
	return seat(tx, events.Agent{Agent: r.Agent}, tmuxctl.Pane{ID: pane.Pane, PID: pane.PID}, "joined a new store")
}
