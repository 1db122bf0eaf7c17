package grid

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"amux/agents"
	"amux/sandbox"
	"amux/worktree"
)

// tree is a worktree of a task, and what removing it would lose.
type tree struct {
	task agents.Task
	dir  worktree.Dir
	work worktree.Work
	err  error // why it cannot go, whatever its work
	// guest, if set, holds the work. dir is then empty, unless it has the worktree mounted.
	guest *sandbox.Guest
}

func (k Keeper) treesOf(t agents.Task, team []agents.Agent) (trees []tree) {
	for _, a := range team {
		if a.Guest() {
			trees = append(trees, tree{task: t, dir: worktree.Dir(a.Worktree), guest: new(k.Guest(t, a))})
		} else if a.OwnsBranch() {
			trees = append(trees, tree{task: t, dir: worktree.Dir(a.Worktree)})
		}
	}
	if t.Worktree != "" {
		trees = append(trees, tree{task: t, dir: worktree.Dir(t.Worktree)})
	}
	return trees
}

func (t tree) String() string {
	if t.guest != nil {
		return t.guest.SandboxName
	}
	return string(t.dir)
}

func (t tree) look(ctx context.Context) (work worktree.Work, err error) {
	switch {
	case t.guest != nil:
		work, err = guestWork(ctx, *t.guest)
	case !t.dir.Exists():
		return work, worktree.Repo(t.task.Repo).SpareAbsent(ctx, string(t.dir))
	default:
		work, err = t.dir.Work(ctx)
	}
	if err != nil {
		err = fmt.Errorf("%w; amux cannot tell what it holds, so look and delete it by hand", err)
	}
	return work, err
}

func (t tree) save(ctx context.Context) (ref string, err error) {
	if t.guest == nil {
		return t.dir.Save(ctx, t.task.String()+"/"+filepath.Base(string(t.dir)))
	}
	err = t.guest.Visit(ctx, func() (err error) { ref, err = t.guest.Save(ctx); return err })
	return ref, err
}

func inspect(ctx context.Context, trees []tree) error {
	var group errgroup.Group
	group.SetLimit(2 * runtime.NumCPU())
	for i := range trees {
		group.Go(func() error {
			trees[i].work, trees[i].err = trees[i].look(ctx)
			return trees[i].err
		})
	}
	return group.Wait()
}

const nestedHint = "no ref can hold a nested repository: commit and push it, or move it out"

// refusal names the work that stops a clean. With force, that is only what cannot be saved.
func refusal(trees []tree, force bool, outcome string) error {
	var lines []string
	cause, hint := "a worktree is locked", "unlock it, or add --force"
	if slices.ContainsFunc(trees, func(t tree) bool { return !t.work.Empty() }) {
		cause, hint = "this work exists nowhere else", "commit it to a branch, or add --force to save it under refs/amux/saved/ first"
	}
	for _, t := range trees {
		if !force && !t.work.None() || len(t.work.Nested) > 0 {
			lines = append(lines, fmt.Sprintf("  %s: %s", t, t.work))
		}
		if len(t.work.Nested) > 0 {
			hint = nestedHint + ", then try again"
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return fmt.Errorf("%s, so %s:\n%s\n%s", cause, outcome, strings.Join(lines, "\n"), hint)
}

// clean removes the worktrees of stopped tasks. It looks at them now, since an agent can write up to its last moment.
func (k Keeper) clean(ctx context.Context, tasks []agents.Task, trees []tree, force bool, result *Killed) error {
	if err := inspect(ctx, trees); err != nil {
		return err
	}
	if err := refusal(trees, force, "the agents are ended and their worktrees kept"); err != nil {
		return err
	}
	for _, t := range trees {
		if !t.work.Empty() {
			ref, err := t.save(ctx)
			if err != nil {
				return fmt.Errorf("%w; no worktree was removed", err)
			}
			result.Saved = append(result.Saved, Saved{t.String(), ref})
		}
	}
	for _, t := range tasks {
		var paths []string
		for _, tree := range trees {
			if tree.task.ID == t.ID && tree.dir != "" {
				paths = append(paths, string(tree.dir))
			}
		}
		if len(paths) == 0 {
			continue
		}
		if err := k.cleanUp(ctx, t); err != nil && !force {
			return fmt.Errorf("%w; the worktrees were kept, so fix that, or add --force to remove them anyway", err)
		} else if err != nil {
			k.Say(err.Error())
		}
		team, err := agents.OfTask(k.DB, t.ID)
		if err != nil {
			return err
		}
		if err := k.removeGuests(ctx, t, team); err != nil {
			return err
		}
		if err := worktree.Repo(t.Repo).Remove(ctx, append(paths, t.Scratch())); err != nil {
			return err
		}
		if err := errors.Join(os.RemoveAll(k.State.Logs(t.ID)), os.RemoveAll(k.State.Skills(t.ID))); err != nil {
			return err
		}
		result.Removed = append(result.Removed, paths...)
		removeEmptyParents(t)
		if err := t.Move(k.DB, agents.Cleaned); err != nil {
			return err
		}
	}
	return nil
}
