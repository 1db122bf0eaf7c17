package grid

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"amux/agents"
	"amux/internal/lock"
	"amux/internal/store"
	"amux/worktree"
)

// Leftover is something that amux made and no longer needs.
type Leftover struct {
	Kind string `json:"kind"` // worktree, guest, branch, launch files, logs or events
	What string `json:"what"`
	Task string `json:"task"`
	// Kept says why it stays. It is empty if it is removed, or would be.
	Kept string `json:"kept"`
}

// Sweep removes an ended task's worktrees and guests, unless one of them holds work that exists nowhere else.
func (k Keeper) Sweep(ctx context.Context, t agents.Task, dryRun bool) (found []Leftover, err error) {
	release, err := k.Lock(ctx, t.Workspace, t.Name)
	if err != nil {
		return nil, err
	}
	defer release()
	now, err := agents.TaskByID(k.DB, t.ID)
	if err != nil || now.Phase != agents.Ended {
		return nil, err
	}
	team, err := agents.OfTask(k.DB, t.ID)
	if err != nil {
		return nil, err
	}
	trees := k.treesOf(*now, team)
	var failure error
	if inspect(ctx, trees) != nil || slices.ContainsFunc(trees, func(t tree) bool { return !t.work.None() }) {
		failure = errors.New("it stays with the rest of its task")
	} else if !dryRun {
		ctx := context.WithoutCancel(ctx)
		if failure = k.retire(ctx, now); failure == nil {
			failure = k.clean(ctx, []agents.Task{*now}, trees, false, &Killed{})
		}
	}
	for _, tree := range trees {
		l := Leftover{Kind: "worktree", What: tree.String(), Task: t.String()}
		if tree.guest != nil {
			l.Kind = "guest"
		}
		switch {
		case tree.err != nil:
			l.Kept = tree.err.Error()
		case len(tree.work.Nested) > 0:
			l.Kept = fmt.Sprintf("%s; %s", tree.work, nestedHint)
		case !tree.work.Empty():
			l.Kept = fmt.Sprintf("%s; commit it to a branch, or save it with `amux kg %s %s --clean --force`", tree.work, t.Workspace, t.Name)
		case tree.work.Locked:
			l.Kept = tree.work.String()
		case failure != nil:
			l.Kept = failure.Error()
		}
		found = append(found, l)
	}
	return found, nil
}

// SweepBranches deletes those of cleaned tasks of one repository and base branch whose commits that base has, and that nobody has checked out.
func (k Keeper) SweepBranches(ctx context.Context, tasks []agents.Task, dryRun bool) (found []Leftover, err error) {
	repo, base := worktree.Repo(tasks[0].Repo), tasks[0].BaseRef
	if has, err := repo.Has(ctx, base); !has || strings.HasPrefix(base, "refs/heads/amux/") {
		return nil, err
	}
	release, err := k.lockNames(ctx) // a new task may be given a branch's name
	if err != nil {
		return nil, err
	}
	defer release()
	merged, err := repo.Merged(ctx, base, "amux")
	inUse, useErr := repo.CheckedOut(ctx)
	if err = cmp.Or(err, useErr); err != nil {
		return nil, err
	}
	var doomed []string
	for _, t := range tasks {
		team, err := agents.OfTask(k.DB, t.ID)
		others, othersErr := agents.TasksNamed(k.DB, t.Workspace)
		if err = cmp.Or(err, othersErr); err != nil {
			return nil, err
		}
		for _, a := range append(team, agents.Agent{Branch: t.Branch, Worktree: t.Worktree}) {
			taken := slices.ContainsFunc(others, func(o agents.Task) bool {
				return o.ID != t.ID && o.Phase != agents.Cleaned && o.Repo == t.Repo && o.Branch == a.Branch
			})
			free := inUse[a.Branch] == "" || dryRun && t.Phase == agents.Ended && inUse[a.Branch] == a.Worktree
			if merged[a.Branch].Commit != "" && free && !taken && !slices.Contains(doomed, a.Branch) {
				doomed = append(doomed, a.Branch)
				found = append(found, Leftover{Kind: "branch", What: a.Branch, Task: t.String()})
			}
		}
	}
	if dryRun || len(doomed) == 0 {
		return found, nil
	}
	if err = repo.Delete(ctx, merged, doomed); err != nil { // it deletes all or none
		return nil, fmt.Errorf("delete the merged branches: %w", err)
	}
	return found, nil
}

// The files that are pruned by age, and the logs by number too.
const (
	keptFor  = 30 * 24 * time.Hour
	keptLogs = 100 // for each task
)

// SweepFiles removes the launch files of agents that cannot run again, old logs, and locks that nobody needs.
func (k Keeper) SweepFiles(dryRun bool) (found []Leftover, err error) {
	remove := func(kind, path string) {
		found = append(found, Leftover{Kind: kind, What: path})
		if !dryRun {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	for _, dir := range entriesOf(k.State.Agent("")) {
		// One that this store does not know may be another store's.
		needed, readErr := store.One[bool](k.DB, `SELECT t.phase != 'cleaned' FROM `+agents.Tables+` WHERE a.id = ?`, filepath.Base(dir))
		if readErr != nil {
			err = errors.Join(err, readErr)
		} else if needed != nil && !*needed || needed == nil && aged(dir) {
			remove("launch files", dir)
		}
	}
	for _, dir := range entriesOf(k.State.Logs("")) {
		logs := entriesOf(dir) // their names start with their time
		for i, log := range logs {
			if i < len(logs)-keptLogs || aged(log) {
				remove("log", log)
			}
		}
		if len(logs) == 0 && aged(dir) && !dryRun {
			_ = os.Remove(dir)
		}
	}
	if !dryRun {
		k.Bells().Listening("") // takes down those of killed processes
		err = errors.Join(err, k.sweepLocks())
	}
	return found, err
}

// sweepLocks removes tasks' locks. They are taken only under their workspace's, so nobody can be waiting on one meanwhile.
func (k Keeper) sweepLocks() (err error) {
	for _, file := range entriesOf(k.Run().Lock("")) {
		parts := strings.Split(filepath.Base(file), ".")
		if len(parts) == 3 && parts[0] == "t" {
			if release, _ := lock.Try(k.Run().Lock("w." + parts[1])); release != nil {
				_ = os.Remove(file)
				release()
			}
		} else if len(parts) == 2 && parts[0] != "w" && aged(file) { // named after a task or an agent
			var open bool
			err = cmp.Or(err, k.DB.Get(&open, `SELECT EXISTS (SELECT 1 FROM tasks WHERE id IN (?1, (SELECT task_id FROM agents WHERE id = ?1)) AND phase != 'cleaned')`, parts[1]))
			if !open && err == nil {
				_ = os.Remove(file)
			}
		}
	}
	return err
}

func entriesOf(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir) // no directory, no entries
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}

func aged(path string) bool {
	info, err := os.Lstat(path)
	return err == nil && time.Since(info.ModTime()) > keptFor
}
