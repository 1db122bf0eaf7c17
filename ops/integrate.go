package ops

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"amux/agents"
	"amux/board"
	"amux/grid"
	"amux/internal/store"
	"amux/internal/text"
	"amux/merge"
)

// IntegrateRequest names the branches to merge. With no agents it means all.
type IntegrateRequest struct {
	Where
	Agents []string
}

// IntegrateResult is what became of each branch.
type IntegrateResult struct {
	Branch   string        `json:"branch"`
	Worktree string        `json:"worktree"`
	Merges   []merge.Merge `json:"merges"`
}

// Integrate merges agents' commits into their task's integration branch.
var Integrate = Op[IntegrateRequest, IntegrateResult]{"integrate", integrate}

func integrate(ctx context.Context, s *Session, req IntegrateRequest) (res IntegrateResult, err error) {
	release, err := s.keeper().Lock(ctx, req.Workspace, req.Task)
	if err != nil {
		return res, err
	}
	defer release()
	t, err := grid.Latest(s.DB, s.Socket(), req.Workspace, req.Task)
	if err != nil {
		return res, err
	}
	if t.Branch == "" {
		return res, fmt.Errorf("%s has no branches to merge: its agents share %s", t, t.Dir)
	}
	team, err := s.pick(t, req.Agents)
	if err != nil {
		return res, err
	}
	if err := s.keeper().Reopen(ctx, &t); err != nil {
		return res, err
	}
	res = IntegrateResult{Branch: t.Branch, Worktree: t.Worktree}
	res.Merges, err = merge.Integrator{DB: s.DB, Task: t, Say: s.Say, Record: func(tx store.Querier, m merge.Merge) error {
		n := board.Note{Scope: "task", Kind: "note", Author: "amux", Text: text.Line(m.String(), 2000)}
		if !m.OK() {
			n.Kind = "blocker"
		}
		return board.Add(tx, board.Place{TaskID: t.ID}, &n)
	}}.Run(ctx, team)
	return res, err
}

// pick returns the task's agents that refs name, in that order, or all of them.
func (s *Session) pick(t agents.Task, refs []string) ([]agents.Agent, error) {
	team, err := agents.OfTask(s.DB, t.ID)
	if err != nil || len(refs) == 0 {
		return team, err
	}
	var picked []agents.Agent
	for _, ref := range refs {
		i := slices.IndexFunc(team, func(a agents.Agent) bool {
			return strings.EqualFold(ref, a.Name) || ref == "@"+a.Label || ref == a.Pane
		})
		if i < 0 {
			var names []string
			for _, a := range team {
				names = append(names, a.Name)
			}
			return nil, fmt.Errorf("agent %q not found in %s, which has %s", ref, t, text.List(names))
		}
		if !slices.Contains(picked, team[i]) {
			picked = append(picked, team[i])
		}
	}
	return picked, nil
}
