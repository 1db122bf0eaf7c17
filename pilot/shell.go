package pilot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"amux/agents"
	"amux/board"
	"amux/events"
	"amux/internal/proc"
	"amux/internal/store"
	"amux/workflow"
	"amux/worktree"
)

// check runs the phase's, and returns what the agent should know if it fails.
func (f *flight) check(ctx context.Context, a events.Agent) (string, error) {
	// Stored first, so that a successor does not commit what the check has written as the agent's work.
	f.run.Course.Checked = a.Since
	if err := f.run.Save(f.DB); err != nil {
		return "", err
	}
	wanted, stop := f.whileWanted(ctx)
	failure, err := f.shell(wanted, a.Agent, f.phase().Check, f.phase().Name)
	var overtaken error
	if stop(); errors.Is(context.Cause(wanted), board.ErrOvertaken) {
		err, overtaken = nil, board.ErrOvertaken
	}
	status, statusErr := worktree.Dir(a.Worktree).Status(ctx)
	now, readErr := f.Fresh(ctx, a.ID)
	if err = cmp.Or(err, statusErr, readErr); err != nil || now.Since != a.Since { // then the new files may be its work
		return failure, cmp.Or(err, overtaken)
	}
	return failure, cmp.Or(worktree.Dir(a.Worktree).SetAside(status.Untracked()), overtaken)
}

// whileWanted is a context that ends when a person moves the card on, or takes it from its workflow.
func (f *flight) whileWanted(ctx context.Context) (context.Context, func()) {
	const pace = 250 * time.Millisecond // a bell would ring for every hook
	ctx, cancel := context.WithCancelCause(ctx)
	id, version := f.card.ID, f.run.Version
	go func() {
		for {
			select {
			case <-time.After(pace):
			case <-ctx.Done():
				return
			}
			run, err := board.RunOf(f.DB, id)
			c, cardErr := board.ByID(f.DB, "", id)
			if cmp.Or(err, cardErr) == nil && (run == nil || run.Version != version || c.Phase == "") {
				cancel(board.ErrOvertaken)
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

// shell runs one of the workflow's commands in the card's worktree. The card's text reaches it only in variables.
func (f *flight) shell(ctx context.Context, a agents.Agent, command, name string) (string, error) {
	settings, err := f.settings()
	k, keeperErr := f.keeper(ctx)
	if err = cmp.Or(err, keeperErr); err != nil {
		return "", err
	}
	values := f.values()
	script := proc.Script{
		Command: workflow.Fill(command, f.numbers()), Dir: a.Worktree, Mark: "AMUX_RUN=" + f.workspace.ID + f.card.ID.String(),
		Env: append(k.EnvFor(f.task, a), "AMUX_CARD="+values["id"], "AMUX_CYCLE="+values["cycle"], "AMUX_PHASE="+f.phase().Name,
			"AMUX_TITLE="+f.card.Title, "AMUX_BODY="+f.card.Body, "AMUX_BASE="+f.task.Base),
		Log: filepath.Join(f.State.Logs(f.task.ID), fmt.Sprintf("%d-%s.log", store.Now(), name)), Limit: settings.CheckLimit(),
	}
	// A killed controller may have left the last one running.
	if err := proc.End(nil, []string{script.Mark}); err != nil {
		return "", err
	}
	failure, err := script.Run(ctx)
	if failure != "" {
		failure = fmt.Sprintf("`%s`: %s. Its output, in %s, ends:\n%s", script.Command, failure, script.Log, proc.LogEnd(script.Log))
	}
	return failure, err
}
