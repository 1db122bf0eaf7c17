package merge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"time"

	"golang.org/x/sync/errgroup"

	"amux/agents"
	"amux/internal/store"
	"amux/internal/text"
	"amux/worktree"
)

// mergeLimit bounds one merge, whose hooks or signer may wait for a person who is not there.
const mergeLimit = 2 * time.Minute

// Integrator merges into one task's integration branch. Its user holds the task's lock.
type Integrator struct {
	DB   *store.DB
	Task agents.Task
	Say  func(string)
	// Record runs in the transaction that stores each outcome.
	Record func(tx store.Querier, m Merge) error
}

// Run merges each agent's new commits in turn. A branch that fails does not stop the others.
func (in Integrator) Run(ctx context.Context, team []agents.Agent) ([]Merge, error) {
	if err := in.repair(ctx); err != nil {
		return nil, fmt.Errorf("repair after an interrupted merge: %w", err)
	}
	merges := make([]Merge, len(team))
	var looks errgroup.Group
	for i, a := range team {
		merges[i] = Merge{Agent: a.Name, AgentID: a.ID, TaskID: a.TaskID, Branch: a.Branch, Conflicts: []string{}, Uncommitted: []string{}}
		looks.Go(func() error { merges[i].lookAt(ctx, worktree.Dir(a.Worktree)); return nil })
	}
	head, err := in.head(ctx)
	tips, tipsErr := worktree.Repo(in.Task.Repo).Branches(ctx, path.Dir(in.Task.Branch))
	if err = errors.Join(err, tipsErr, looks.Wait()); err != nil {
		return nil, err
	}
	for i := range merges {
		m := &merges[i]
		if m.Tip, m.Onto = tips[m.Branch].Commit, head; m.Tip == "" {
			m.Status, m.Reason = Failed, "its branch "+m.Branch+" is gone"
		} else if head, err = in.merge(ctx, m); err != nil {
			return nil, err
		}
	}
	return merges, nil
}

// lookAt notes what the merge will leave behind in an agent's worktree.
func (m *Merge) lookAt(ctx context.Context, dir worktree.Dir) {
	if status, err := dir.Status(ctx); err == nil { // a worktree that is gone holds nothing
		m.Uncommitted = append(m.Uncommitted, status.Changed...)
		if status.Branch != m.Branch {
			m.Elsewhere = cmp.Or(status.Branch, "a detached HEAD")
		}
	}
}

// head makes sure that the integration worktree is ready, and returns its commit.
func (in Integrator) head(ctx context.Context) (string, error) {
	dir := worktree.Dir(in.Task.Worktree)
	status, err := dir.Status(ctx)
	switch {
	case err != nil:
		return "", err
	case len(status.Edited) > 0:
		return "", fmt.Errorf("the integration worktree %s has uncommitted changes to %s, which were kept; commit or discard them, then integrate again", dir, text.List(status.Edited))
	case status.Branch != in.Task.Branch:
		return "", fmt.Errorf("the integration worktree %s is not on its branch; run `git switch %s` there", dir, in.Task.Branch)
	case dir.Merging(ctx):
		return "", fmt.Errorf("someone has begun a merge in %s; commit or abort it, then integrate again", dir)
	}
	return status.Head, nil
}

// merge tries one branch and returns the integration branch's commit afterwards.
func (in Integrator) merge(ctx context.Context, m *Merge) (head string, err error) {
	dir := worktree.Dir(in.Task.Worktree)
	if m.Commits, err = dir.Ahead(ctx, m.Onto, m.Tip); err != nil || m.Commits == 0 {
		m.Status = UpToDate
		return m.Onto, err
	}
	if m.Added, m.Removed, err = dir.Lines(ctx, m.Onto, m.Tip); err != nil {
		m.Status, m.Reason = Failed, err.Error()
		return m.Onto, nil
	}
	if err := m.begin(in.DB); err != nil {
		return "", err
	}
	limited, cancel := context.WithTimeoutCause(ctx, mergeLimit,
		fmt.Errorf("the merge took over %v; a merge hook or the commit signer may be waiting for input", mergeLimit))
	defer cancel()
	head, err = dir.Merge(limited, m.Tip, fmt.Sprintf("Merge branch '%s'", m.Branch), in.savedAs())
	if m.Status = Merged; err != nil {
		head, m.Status, m.Reason = m.Onto, Failed, err.Error()
	}
	if conflict, ok := errors.AsType[*worktree.ConflictError](err); ok {
		m.Status, m.Conflicts = Conflict, conflict.Files
	}
	return head, errors.Join(in.conclude(*m), context.Cause(ctx))
}

func (in Integrator) savedAs() string { return in.Task.String() + "/integration" }

func (in Integrator) conclude(m Merge) error {
	return in.DB.Tx(func(tx store.Querier) error { return errors.Join(m.save(tx), in.Record(tx, m)) })
}

// repair concludes a merge whose process was killed: one that git finished gets its record, and any other is undone.
func (in Integrator) repair(ctx context.Context) error {
	m, err := store.One[Merge](in.DB, `SELECT * FROM merges WHERE task_id = ? AND status = ?`, in.Task.ID, running)
	if err != nil || m == nil {
		return err
	}
	dir := worktree.Dir(in.Task.Worktree)
	if err := dir.Unlock(ctx, worktree.Repo(in.Task.Repo), in.Task.Branch); err != nil {
		return err
	}
	status, err := dir.Status(ctx)
	if err != nil {
		return err
	}
	if len(status.Changed) > 0 {
		// A person may have worked there since.
		ref, err := dir.Save(ctx, in.savedAs())
		if err != nil {
			return err
		}
		in.Say("an interrupted merge was undone; what it left is saved at " + ref)
	}
	if err := dir.Rewind(ctx, m.Tip); err != nil {
		return err
	}
	missing, err := dir.Ahead(ctx, status.Head, m.Tip)
	if err != nil {
		return err
	}
	if missing > 0 {
		m.Status, m.Reason = Failed, "interrupted"
		return m.save(in.DB)
	}
	m.Status = Merged
	return in.conclude(*m)
}
