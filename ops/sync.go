package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"amux/agents"
	"amux/events"
	"amux/internal/lock"
	"amux/internal/text"
	"amux/merge"
	"amux/messages"
	"amux/worktree"
)

// SyncResult is what bringing the integration branch into an agent's did.
type SyncResult struct {
	Agent    string `json:"agent"`
	Branch   string `json:"branch"`
	Worktree string `json:"worktree"`
	merge.CaughtUp
}

// Sync merges the integration branch into the branch of the agent that the request names, or the caller's.
var Sync = Op[string, SyncResult]{"sync", syncAgent}

func syncAgent(ctx context.Context, s *Session, ref string) (res SyncResult, err error) {
	a, own, err := s.syncable(ctx, ref)
	if err != nil {
		return res, err
	}
	t, err := agents.TaskByID(s.DB, a.TaskID)
	if err != nil {
		return res, err
	}
	res = SyncResult{Agent: a.Name, Branch: t.Branch, Worktree: cmp.Or(a.Worktree, a.SandboxName)}
	release, err := lock.Exclusive(ctx, s.Run().Lock("sync."+a.ID)) // a second sync would take the first one's merge for its own
	if err != nil {
		return res, err
	}
	defer release()
	if g := s.keeper().Guest(*t, a.Agent); a.Guest() {
		err = g.Visit(ctx, func() (err error) {
			errand := g.Errand()
			errand.Identity = merge.Checkout(*t).Author(ctx)
			if err := g.Refresh(ctx); err != nil {
				return err
			}
			res.CaughtUp, err = g.Ask[merge.CaughtUp](ctx, "sync", errand)
			return err
		})
	} else {
		res.CaughtUp, err = merge.CatchUp(ctx, worktree.Dir(a.Worktree), a.Branch, "refs/heads/"+t.Branch, t.String()+"/"+a.Name)
	}
	if err != nil || own || len(res.Conflicts) == 0 {
		return res, err
	}
	defer s.Wake(a.ID)
	return res, notify(s.DB, a, "The integration branch is being merged into yours, and has left a conflict in "+text.List(res.Conflicts)+". Resolve it and commit.")
}

// syncable finds the agent, and refuses one whose files would change under it.
func (s *Session) syncable(ctx context.Context, ref string) (a events.Agent, own bool, err error) {
	if ref == "" && s.agent == nil {
		return a, false, errors.New("outside an agent's pane, name the agent; `amux lsw` lists them")
	} else if ref == "" {
		ref = s.agent.Name
	}
	if a, err = s.find(ctx, ref); err == nil {
		a, err = s.Fresh(ctx, a.ID)
	}
	own = s.agent != nil && s.agent.ID == a.ID
	switch {
	case err != nil:
	case a.Branch == "" || a.Phase == agents.Cleaned:
		err = fmt.Errorf("%s has no worktree of its own, so there is nothing to sync", a.Name)
	case !own && a.State != agents.Idle && a.State != agents.Dead:
		err = fmt.Errorf("%s, so its worktree was left alone; try again after `amux event wait %s`", messages.Obstacle(a), a.Name)
	}
	return a, own, err
}

// SyncBase queues the base branch's new commits for a task's integration branch.
var SyncBase = Op[IntegrateRequest, IntegrateResult]{"sync --base", func(ctx context.Context, s *Session, req IntegrateRequest) (res IntegrateResult, err error) {
	t, err := s.branched(req.Where)
	if err != nil {
		return res, err
	}
	if t.BaseRef == "" {
		return res, fmt.Errorf("%s was started from a commit and not a branch, so it has none to follow; merge by hand in %s", t, t.Worktree)
	}
	name := worktree.ShortName(t.BaseRef)
	merges := []merge.Merge{{Agent: name, Branch: name, TaskID: t.ID, Status: merge.Queued}}
	if merges[0].Check, err = s.checkFor(t, req.Check); err != nil {
		return res, err
	}
	if merges[0].Tip, err = merge.Checkout(t).Resolve(ctx, t.BaseRef); err != nil {
		return res, err
	}
	err = s.request(ctx, &t, merges, req.NoWait)
	return resultFor(t, merges), err
}}
