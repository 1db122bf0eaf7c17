package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"amux/agents"
	"amux/grid"
	"amux/internal/text"
	"amux/merge"
	"amux/worktree"
)

// IntegrateRequest names the branches to merge. With no agents it means all of the task's,
// and with no task either, the caller's own.
type IntegrateRequest struct {
	Where
	Agents         []string
	All            bool
	Check          string // "" takes the config's
	NoWait, DryRun bool
}

// IntegrateResult is what became of each branch.
type IntegrateResult struct {
	Workspace string        `json:"workspace"`
	Task      string        `json:"task"`
	Branch    string        `json:"branch"`
	Worktree  string        `json:"worktree"`
	Merges    []merge.Merge `json:"merges"`
}

func resultFor(t agents.Task, merges []merge.Merge) IntegrateResult {
	return IntegrateResult{t.Workspace, t.Name, t.Branch, t.Worktree, merges}
}

// Integrate queues agents' commits for their task's integration branch, and waits for the outcome.
var Integrate = Op[IntegrateRequest, IntegrateResult]{"integrate", integrate}

func integrate(ctx context.Context, s *Session, req IntegrateRequest) (res IntegrateResult, err error) {
	t, err := s.branched(req.Where)
	if err != nil {
		return res, err
	}
	if req.Workspace == "" && req.Task == "" && len(req.Agents) == 0 && !req.All && s.agent.Phase != agents.Outside {
		req.Agents = []string{s.agent.Name}
	}
	team, err := s.pick(t, req.Agents)
	if err != nil {
		return res, err
	}
	team = s.mergeable(team, req.All || len(req.Agents) > 0)
	if len(team) == 0 && len(req.Agents) > 0 {
		return res, fmt.Errorf("%s has no branch of its own, so there is nothing to merge", text.List(req.Agents))
	}
	check, err := s.checkFor(t, req.Check)
	if err != nil && !req.DryRun {
		return res, err
	}
	held, err := s.keeper().Collect(ctx, t, team)
	if err != nil {
		return res, err
	}
	merges, head, err := merge.Plan(ctx, t, team, check)
	if err != nil {
		return res, err
	}

	// Looking at the worktrees takes as long as merging, so it runs beside it.
	left := make([]merge.Merge, len(team))
	var looks sync.WaitGroup
	looks.Go(func() {
		for i, a := range team {
			if !a.Guest() {
				left[i].Uncommitted, left[i].Elsewhere = merge.Left(ctx, a)
			} else if has, ok := held[a.ID]; ok {
				left[i].Uncommitted = has.Work.Files
				if has.On != a.Branch {
					left[i].Elsewhere = cmp.Or(has.On, "a detached HEAD")
				}
			}
		}
	})
	if req.DryRun {
		err = merge.Rehearse(ctx, t, head, merges)
	} else {
		err = s.request(ctx, &t, merges, req.NoWait)
	}
	looks.Wait()
	for i := range merges {
		merges[i].Uncommitted, merges[i].Elsewhere = left[i].Uncommitted, left[i].Elsewhere
	}
	return resultFor(t, merges), err
}

// mergeable keeps one agent for each branch, and those that were ended alone only if they are asked for.
func (s *Session) mergeable(team []agents.Agent, asked bool) (kept []agents.Agent) {
	var skipped []string
	for _, a := range team {
		switch {
		case a.Branch == "" || slices.ContainsFunc(kept, func(b agents.Agent) bool { return b.Branch == a.Branch }):
		case a.Dismissed && !asked:
			skipped = append(skipped, a.Name)
		default:
			kept = append(kept, a)
		}
	}
	if len(skipped) > 0 {
		s.Say("left out, since `amux ka` ended them: " + text.List(skipped) + "; --agent NAME or --all merges their work")
	}
	return kept
}

// Merges lists a task's merge queue and its past results.
var Merges = Op[Where, IntegrateResult]{"integrate --status", func(_ context.Context, s *Session, where Where) (IntegrateResult, error) {
	t, err := s.branched(where)
	if err != nil {
		return IntegrateResult{}, err
	}
	history, err := merge.History(s.DB, t.ID)
	return resultFor(t, history), errors.Join(err, ResumeMerges(s.Hub, s.env))
}}

// branched finds a task that has branches: the one named, or the caller's own.
func (s *Session) branched(where Where) (t agents.Task, err error) {
	if where.Workspace == "" && s.agent == nil {
		return t, errors.New("outside an agent's pane, name the workspace and the task; `amux lsw` lists them")
	} else if where.Workspace == "" {
		where = Where{s.agent.Workspace, cmp.Or(where.Task, s.agent.HomeTask())}
	}
	t, err = grid.Latest(s.DB, s.Socket(), where.Workspace, where.Task)
	switch {
	case errors.Is(err, grid.ErrNotRunning) && s.agent != nil && s.agent.Phase == agents.Outside && where.Task == s.agent.HomeTask():
		err = errors.New("you have started no subagent, so there is nothing to merge; spawn one first, or name a task")
	case err == nil && t.Branch == "":
		err = fmt.Errorf("%s has no branches: its agents share %s", t, t.Dir)
	}
	return t, err
}

// checkFor is the check that a request must pass.
func (s *Session) checkFor(t agents.Task, flag string) (string, error) {
	if flag != "" {
		return flag, s.requireFull("--check")
	}
	settings, err := grid.Settings(s.State, t.Dir)
	if err != nil {
		return "", err
	}
	if settings.Check == "" && merge.Checkout(t) != worktree.Dir(t.Dir).Top() {
		s.Say("the checkout " + t.Dir + " is gone, and with it any check in its config; --check gives one")
	}
	// Going on without it would land work that the repository wants checked.
	return settings.Check, settings.Untrusted("check")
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
			// One that was ended alone has given up its place to the next.
			placed := strings.EqualFold(strings.TrimPrefix(ref, "@"), a.Label) || ref == a.Pane
			return strings.EqualFold(ref, a.Name) || placed && !a.Dismissed && ref != ""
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
