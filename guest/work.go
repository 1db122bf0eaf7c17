package guest

import (
	"context"
	"errors"
	"path/filepath"
	"slices"

	"amux/sandbox"
	"amux/worktree"
)

// Look says what the guest's repository holds.
func Look(ctx context.Context, e sandbox.Errand) (has sandbox.Holdings, err error) {
	dir := worktree.Dir(e.Dir)
	if has.Work, err = dir.Work(ctx); err != nil || !dir.Exists() {
		return has, err
	}
	status, err := dir.Status(ctx)
	if has.On, has.Tip = status.Branch, status.Head; err == nil && has.On != e.Branch {
		has.Tip, err = dir.Find(ctx, "refs/heads/"+e.Branch) // the agent may have deleted it
	}
	if err != nil || !e.Private {
		return has, err
	}
	if has.Work.Aside, err = dir.Aside(ctx, e.Branch); err != nil {
		return has, err
	}
	return has, inLinked(ctx, dir, func(other worktree.Dir, work worktree.Work) error {
		for _, file := range slices.Concat(work.Files, work.Hidden) {
			has.Work.Hidden = append(has.Work.Hidden, filepath.Join(string(other), file))
		}
		has.Work.Commits, has.Work.Nested = has.Work.Commits+work.Commits, append(has.Work.Nested, work.Nested...)
		has.Work.Parked = has.Work.Parked || work.Parked
		return nil
	})
}

// inLinked calls f for each worktree that the agent has added to its clone and left work in.
func inLinked(ctx context.Context, clone worktree.Dir, f func(worktree.Dir, worktree.Work) error) error {
	others, err := clone.Linked(ctx)
	for i := 0; i < len(others) && err == nil; i++ {
		var work worktree.Work
		if work, err = others[i].Work(ctx); err == nil && !work.None() {
			err = f(others[i], work)
		}
	}
	return err
}

// Save puts that under refs/amux/saved/, for the host to fetch.
func Save(ctx context.Context, e sandbox.Errand) (string, error) {
	has, err := Look(ctx, e)
	if err != nil {
		return "", err
	}
	ref, err := worktree.Dir(e.Dir).Save(ctx, e.SavedAs)
	if err == nil && e.Private {
		err = inLinked(ctx, worktree.Dir(e.Dir), func(other worktree.Dir, _ worktree.Work) error {
			_, err := other.Save(ctx, e.SavedAs+"/aside/worktrees")
			return err
		})
	}
	return ref, errors.Join(err, worktree.Dir(e.Dir).Keep(ctx, "refs/amux/saved/"+e.SavedAs+"/aside/", has.Work.Aside))
}
