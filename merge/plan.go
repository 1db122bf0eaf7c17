package merge

import (
	"cmp"
	"context"
	"fmt"
	"path"

	"amux/agents"
	"amux/worktree"
)

// Checkout is where git runs for a task: the root of the checkout that it was started in, or the repository once that is gone.
func Checkout(t agents.Task) worktree.Dir {
	if top := worktree.Dir(t.Dir).Top(); string(top.Repo()) == worktree.Real(t.Repo) { // or it is another, further up
		return top
	}
	return worktree.Dir(t.Repo)
}

// Plan makes a request for each agent's branch as it is now, and returns the integration branch's commit.
func Plan(ctx context.Context, t agents.Task, team []agents.Agent, check string) ([]Merge, string, error) {
	tips, err := worktree.Repo(t.Repo).Branches(ctx, path.Dir(t.Branch))
	head := tips[t.Branch].Commit
	merges := make([]Merge, len(team))
	for i, a := range team {
		m := Merge{Agent: a.Name, AgentID: a.ID, TaskID: t.ID, Branch: a.Branch, Tip: tips[a.Branch].Commit, Check: check, Status: Queued, Conflicts: []string{}}
		switch m.Tip {
		case "":
			m.Status, m.Reason = Failed, fmt.Sprintf("its branch %s is gone; if it was renamed, make it again with `git branch %[1]s NEW-NAME`", m.Branch)
		case t.Base, head:
			m.Status = UpToDate
		}
		merges[i] = m
	}
	return merges, head, err
}

// Left is what a merge leaves behind in an agent's worktree.
func Left(ctx context.Context, a agents.Agent) (uncommitted []string, elsewhere string) {
	status, err := worktree.Dir(a.Worktree).Status(ctx)
	if err == nil && status.Branch != a.Branch { // a worktree that is gone holds nothing
		elsewhere = cmp.Or(status.Branch, "a detached HEAD")
	}
	return append([]string{}, status.Changed...), elsewhere
}

// Rehearse says what would become of planned requests, each on top of those before it. It changes nothing and runs no check.
func Rehearse(ctx context.Context, t agents.Task, head string, merges []Merge) error {
	trial, err := worktree.Repo(t.Repo).NewTrial(Checkout(t))
	if err != nil {
		return err
	}
	defer trial.Close()
	chain := head
	for i := range merges {
		m := &merges[i]
		m.Onto = head
		if m.Status != Queued {
			continue
		}
		var err error
		m.measure(ctx, Checkout(t))
		if m.Commits > 0 {
			var next string
			if next, err = trial.Commit(ctx, chain, m.Tip); err == nil {
				chain, m.Status = next, WouldMerge
				continue
			}
		}
		m.Status, m.Reason = m.verdict(err)
	}
	return context.Cause(ctx)
}
