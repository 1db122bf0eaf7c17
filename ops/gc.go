package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"amux/agents"
	"amux/board"
	"amux/events"
	"amux/grid"
	"amux/internal/text"
	"amux/merge"
	"amux/usage"
)

// GCRequest names a workspace to tidy up after. With none it means all of the socket's.
type GCRequest struct {
	Workspace string
	DryRun    bool
}

// GC removes what ended tasks have left, but for work that exists nowhere else.
var GC = Op[GCRequest, []grid.Leftover]{"gc", gc}

func gc(ctx context.Context, s *Session, req GCRequest) ([]grid.Leftover, error) {
	if err := s.requireFull("gc"); err != nil && !req.DryRun {
		return nil, err
	}
	_, err := s.Sync(ctx) // a person may have closed a window
	tasks, tasksErr := agents.PastTasks(s.DB, s.Socket())
	unfinished, cardsErr := board.Unfinished(s.DB)
	if err = cmp.Or(err, tasksErr, cardsErr); err != nil {
		return nil, err
	}
	found, known := []grid.Leftover{}, false
	var bases [][2]string
	cleaned := map[[2]string][]agents.Task{}
	for _, t := range tasks {
		if !t.Is(req.Workspace, "") {
			continue
		}
		known = true
		left, gone, sweepErr := s.sweep(ctx, t, unfinished[t.ID], req.DryRun)
		found = append(found, left...)
		err = errors.Join(err, sweepErr)
		if base := [2]string{t.Repo, t.BaseRef}; gone && t.BaseRef != "" {
			if cleaned[base] == nil {
				bases = append(bases, base)
			}
			cleaned[base] = append(cleaned[base], t)
		}
	}
	for _, base := range bases {
		left, sweepErr := s.keeper().SweepBranches(ctx, cleaned[base], req.DryRun)
		found = append(found, left...)
		err = errors.Join(err, sweepErr)
	}
	if req.Workspace == "" {
		left, pruneErr := Prune(ctx, s.Hub, req.DryRun)
		return append(found, left...), errors.Join(err, pruneErr)
	}
	if !known {
		s.Say(fmt.Sprintf("no workspace named %.70q has a task that has ended; `amux gc --dry-run` looks at them all", req.Workspace))
	}
	return found, err
}

// sweep removes one task's worktrees, and reports whether they are gone, or would be.
func (s *Session) sweep(ctx context.Context, t agents.Task, card board.ID, dryRun bool) ([]grid.Leftover, bool, error) {
	waiting, err := merge.Waiting(s.DB, t.ID)
	keep := func(why string) ([]grid.Leftover, bool, error) {
		return []grid.Leftover{{Kind: "worktree", What: filepath.Dir(t.Worktree), Task: t.String(), Kept: why}}, false, nil
	}
	switch {
	case err != nil || t.Phase == agents.Cleaned:
		return nil, err == nil && card == 0, err
	case card != 0:
		return keep(fmt.Sprintf("card %s is not done; `amux card done %d` lets it go", card, card))
	case len(waiting) > 0:
		return keep("it has a merge in its queue")
	}
	left, err := s.keeper().Sweep(ctx, t, dryRun)
	return left, len(left) > 0 && !slices.ContainsFunc(left, func(l grid.Leftover) bool { return l.Kept != "" }), err
}

// Prune applies the rules that keep the store and the state directory from growing without bound. It touches nobody's work.
func Prune(ctx context.Context, h events.Hub, dryRun bool) ([]grid.Leftover, error) {
	found, err := grid.Keeper{Hub: h}.SweepFiles(dryRun)
	upTo, n, staleErr := events.Stale(h.DB)
	if n > 0 {
		found = append(found, grid.Leftover{Kind: "events", What: text.Count(int(n), "old event")})
	}
	err = errors.Join(err, staleErr)
	if dryRun {
		return found, err
	}
	return found, errors.Join(err, events.Prune(ctx, h.DB, upTo), events.PruneTexts(h.DB), usage.Prune(h.DB), merge.Prune(h.DB), board.Prune(h.DB), h.DB.TrimWAL())
}
