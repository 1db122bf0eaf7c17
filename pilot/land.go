package pilot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"amux/board"
	"amux/internal/store"
	"amux/internal/text"
	"amux/merge"
	"amux/messages"
	"amux/ops"
	"amux/worktree"
)

// land brings the card's work to its task's integration branch, and the card to review. The main line is a person's.
func (f *flight) land(ctx context.Context) error {
	if _, busy, err := f.occupied(ctx); err != nil || busy { // a person may have moved it in mid-turn
		return err
	}
	a, err := f.Fresh(ctx, cmp.Or(f.run.Course.Writer, f.run.AgentID))
	k, keeperErr := f.keeper(ctx)
	if err = cmp.Or(err, keeperErr); err != nil {
		return err
	}
	if err := worktree.Repo(f.task.Repo).Reopen(ctx, a.Branch, a.Worktree); err != nil {
		return err
	}
	if err := f.rewind(ctx, a); err != nil {
		return err
	}
	if lack, failure := f.commitRest(ctx, a, f.phase().Name); lack+failure != "" {
		return f.mend(ctx, a, "its work could not be committed: "+lack+failure, "")
	}
	if conflict, err := f.forecast(ctx, a.Branch); err != nil {
		return err
	} else if conflict {
		return f.mend(ctx, a, f.clash(), f.task.BaseRef)
	}
	client := ops.AsPerson(f.Hub, k.Env)
	request := ops.IntegrateRequest{Workspace: f.task.Workspace, Task: f.task.Name, Agents: []string{a.Name}}
	asked := store.Now()
	res, err := ops.Integrate.Call(ctx, client, request)
	if err != nil {
		return err
	}
	switch m := res.Merges[0]; {
	case m.Status.Blamed():
		recent, err := messages.List(f.DB, messages.Filter{Socket: f.Socket(), AgentID: a.ID, Newest: 20})
		if err != nil {
			return err
		}
		told := slices.DeleteFunc(recent, func(news messages.Message) bool { return news.Signature != "merge-queue" || news.Time < asked })
		return f.mend(ctx, a, m.Reason, "", told...)
	case !m.OK():
		return hopeless{errors.New(m.String())}
	}
	// That branch can hold the work of others too.
	if conflict, err := f.forecast(ctx, f.task.Branch); err != nil {
		return err
	} else if conflict {
		if err := f.catchUp(ctx, a, "refs/heads/"+f.task.Branch); err != nil {
			return err
		}
		return f.mend(ctx, a, f.clash(), f.task.BaseRef)
	}
	if f.run.Course.Mends > 0 && f.task.BaseRef != "" {
		_, _ = ops.SyncBase.Call(ctx, client, request) // only so that its diff leaves out what came from the base
	}
	news, err := f.handover(ctx, worktree.Dir(a.Worktree))
	if err != nil {
		return err
	}
	f.run.Step = board.Parking
	return f.commit(func(d board.Desk, c *board.Card) error {
		c.Status, c.Released, c.Branch = board.Review, true, f.task.Branch
		c.Phase, c.Escalation = "", ""
		told := *c
		told.Assignee = "" // its agents are about to be ended
		_, err := d.Comment(told, "note", "brought it to review", "ready for review: "+news)
		return cmp.Or(err, d.Save(c))
	})
}

// handover is what a person should know before merging the branch.
func (f *flight) handover(ctx context.Context, dir worktree.Dir) (string, error) {
	news := fmt.Sprintf("`amux diff %s %s` shows it, and `git merge %s` lands it", f.task.Workspace, f.task.Name, f.task.Branch)
	if f.run.Forecast == board.NoChanges {
		news = "no phase changed a file"
	}
	var err error
	if len(f.workflow.Copy) > 0 {
		var added []string
		added, err = dir.AsideIn(ctx, f.task.Base)
		added = slices.DeleteFunc(added, func(file string) bool { return !f.copied(file) })
		if len(added) > 0 {
			news += "\nCheck for secrets first: an agent committed " + text.List(added) + ", which came from your checkout"
		}
	}
	status, statusErr := dir.Status(ctx)
	if len(status.Changed) > 0 {
		news += "\nLeft out of the branch, in " + string(dir) + ": " + text.List(status.Changed)
	}
	return news, cmp.Or(err, statusErr)
}

func (f *flight) clash() string {
	return fmt.Sprintf("it has a %s with %s", f.run.Forecast, worktree.ShortName(f.task.BaseRef))
}

// forecast tries a branch against the base as it is now.
func (f *flight) forecast(ctx context.Context, branch string) (conflict bool, err error) {
	dir := merge.Checkout(f.task)
	tip, err := dir.Resolve(ctx, "refs/heads/"+branch)
	onto, baseErr := dir.Find(ctx, cmp.Or(f.task.BaseRef, f.task.Base))
	if err = cmp.Or(err, baseErr); err != nil || onto == "" {
		f.run.Forecast = ""
		return false, err
	}
	f.run.Forecast = board.MergesCleanly
	switch ahead, err := dir.Ahead(ctx, onto, tip); {
	case err != nil:
		return false, err
	case tip == f.task.Base:
		f.run.Forecast = board.NoChanges
		return false, nil
	case ahead == 0:
		f.run.Forecast = board.Merged
		return false, nil
	}
	trial, err := worktree.Repo(f.task.Repo).NewTrial(dir)
	if err != nil {
		return false, err
	}
	defer trial.Close()
	_, err = trial.Merge(ctx, onto, tip)
	clash, conflict := errors.AsType[*worktree.ConflictError](err)
	if conflict {
		f.run.Forecast, err = board.ConflictIn+text.List(clash.Files), nil
	}
	return conflict, err
}
