package pilot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"amux/agents"
	"amux/board"
	"amux/events"
	"amux/grid"
	"amux/internal/store"
	"amux/ops"
	"amux/worktree"
)

// enter gives the phase its agent and its prompt.
func (f *flight) enter(ctx context.Context) error {
	team, busy, err := f.occupied(ctx)
	if err != nil || busy {
		return err
	}
	if f.hasRunOnce(team) {
		return f.commit(func(d board.Desk, c *board.Card) error {
			if f.run.Course.Phase == len(f.workflow.Phases)-1 && f.task.ID == "" {
				return d.Halt(c, "every phase runs once, and has")
			}
			return cmp.Or(d.Log(*c, "%s is skipped: it runs once, and has", f.phase().Name), d.Advance(c, &f.run, f.workflow, ""))
		})
	}
	k, err := f.keeper(ctx)
	if err != nil {
		return err
	}
	settings, err := f.settings()
	if err != nil {
		return hopeless{err}
	}
	spec, err := ops.CastPhase(settings, f.workflow, f.run.Course.Phase)
	if err != nil {
		return hopeless{err}
	}
	cells := []grid.Spec{spec}
	if err := k.Grant(cells, settings.Config, agents.Access(settings.Access), false); err != nil {
		return hopeless{err}
	}
	hands, err := ops.HandsOf(f.DB, f.card.ID)
	if err != nil {
		return err
	}
	if why := hands.Outranked(cells); why != "" { // it was changed on its way
		return f.halt("%s. Read it with `amux card show %d`", why, f.card.ID)
	}
	crew := grid.Crew{Cells: cells, Standing: agents.Standing{Depth: hands.Depth()}}
	crew.Started = func(tx store.Querier, a agents.Agent, cell grid.Spec) error { return f.begin(tx, a.ID, cell.Role) }
	if f.task.ID == "" {
		return f.spawn(ctx, k, crew, settings.BaseBranch)
	}
	if err := worktree.Repo(f.task.Repo).Reopen(ctx, team[0].Branch, team[0].Worktree); err != nil {
		return err
	}
	f.run.Course.Before = f.artifacts(team[0].Worktree)
	spec = cells[0]
	i := slices.IndexFunc(team, func(a events.Agent) bool {
		return !a.Dismissed && a.Worktree == team[0].Worktree && startedAs(a, spec)
	})
	if i < 0 {
		cells[0].Beside = &team[0].Agent
		_, err := k.Add(ctx, f.task.Workspace, f.task.Name, crew, !f.run.Course.Live || f.task.Phase == agents.Lost)
		return err
	}
	if err := f.wake(ctx, team[i]); err != nil {
		return err
	}
	return f.DB.Tx(func(tx store.Querier) error { return f.begin(tx, team[i].ID, spec.Role) })
}

// hasRunOnce reports whether the phase runs only once, and what it shares shows that it has. A comment asks for it again.
func (f *flight) hasRunOnce(team []events.Agent) bool {
	p := f.phase()
	if !p.Once || f.run.Course.Comment != "" {
		return false
	}
	return holds(f.shelf(), p.Share) && (len(team) == 0 || holds(team[0].Worktree, p.Share))
}

func startedAs(a events.Agent, spec grid.Spec) bool {
	return a.Command == spec.Command && a.Model == spec.Model && a.Effort == spec.Effort && a.Access == spec.Access && a.Guarded == spec.Guarded
}

// wake brings back an agent that has ended, with its conversation.
func (f *flight) wake(ctx context.Context, a events.Agent) error {
	if a.Ending == "" && a.Running() {
		return nil
	}
	k, err := f.keeper(ctx)
	if err != nil {
		return err
	}
	// kg ends the agents first and then their task, so wait for any that is under way.
	release, err := k.Lock(ctx, a.Workspace, a.Task)
	if err != nil {
		return err
	}
	a, err = f.Fresh(ctx, a.ID)
	release()
	if err != nil {
		return err
	}
	if f.run.Course.Live && a.Phase == agents.Ended || a.Phase == agents.Cleaned {
		return errEnded
	}
	return k.Resume(ctx, a.Agent)
}

// begin sends the phase's texts. For a new agent it is part of the transaction that starts it.
func (f *flight) begin(tx store.Querier, agentID, role string) error {
	a, err := events.ByID(tx, agentID)
	if err != nil {
		return err
	}
	task, err := agents.TaskByID(tx, a.TaskID)
	if err != nil {
		return err
	}
	// Its briefing names the card and the role, and a command has no other way to tell it of them.
	if a.Role != role || f.phase().Command != "" {
		a.Role, err = role, events.SetBriefed(tx, a.ID, false)
	}
	f.task, f.run.TaskID = *task, task.ID
	if a.Access != agents.ReadOnly && (f.phase().Back == "" || f.run.Course.Writer == "") {
		f.run.Course.Writer = a.ID
	}
	if err = cmp.Or(err, a.SaveStanding(tx)); err != nil {
		return err
	}
	return f.commitIn(tx, func(d board.Desk, c *board.Card) error {
		c.Branch = a.Branch
		return cmp.Or(d.Log(*c, "%s began with %s (%s), in cycle %d", f.phase().Name, a.Name, a.Spec(), f.run.Course.Cycle), f.send(d, c, *a, f.command(*a), f.prompt()))
	})
}

// spawn gives the card its task.
func (f *flight) spawn(ctx context.Context, k grid.Keeper, crew grid.Crew, baseBranch string) error {
	dir := worktree.Dir(f.workspace.Dir)
	base, ref, err := dir.Base(ctx, cmp.Or(baseBranch, "HEAD"))
	if err != nil {
		return hopeless{err}
	}
	base, err = f.withDependencies(ctx, dir, base)
	if _, conflict := errors.AsType[*worktree.ConflictError](err); conflict {
		return f.halt("%v", err)
	} else if err != nil {
		return err
	}
	crew.Prepare, f.run.Course.Writer = f.prepare, ""
	_, err = k.Spawn(ctx, grid.Spawn{
		Workspace: f.workspace.Name, Task: f.taskName(), Join: &f.workspace, Base: base, Follows: ref, Rows: 1, Cols: 1, Runtime: agents.Host, Crew: crew,
	})
	return err
}

// withDependencies merges the branches of the cards that this one comes after into its base.
func (f *flight) withDependencies(ctx context.Context, dir worktree.Dir, base string) (string, error) {
	for _, id := range f.card.After {
		c, err := board.ByID(f.DB, "", id)
		if err != nil {
			return "", err
		}
		tip, err := dir.Find(ctx, "refs/heads/"+c.Branch)
		if err != nil {
			return "", err
		} else if tip == "" {
			continue // it had none, or a person has merged and deleted it
		}
		merged, err := dir.Combine(ctx, base, tip, fmt.Sprintf("Merge branch '%s'", c.Branch))
		_, conflict := errors.AsType[*worktree.ConflictError](err)
		switch {
		case conflict && c.Status == board.Done && c.Workflow != "": // a person has merged it some other way, as by squashing
		case conflict:
			return "", fmt.Errorf("%s, the branch of %s, does not merge with the base and the other cards that this one comes after (%w); merge them into the base", c.Branch, id, err)
		case err != nil:
			return "", err
		default:
			base = merged
		}
	}
	return base, nil
}
