package grid

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"amux/agents"
	"amux/sandbox"
	"amux/worktree"
)

// guestsAtOnce bounds the runtime's commands that run together. They mostly wait.
const guestsAtOnce = 16

// Guest is an agent's guest.
func (k Keeper) Guest(t agents.Task, a agents.Agent) sandbox.Guest {
	return sandbox.Guest{Agent: a, Task: t, State: k.State}
}

// eachGuest calls f for the team's guests, in parallel, and returns the first error. The rest nearly always say the same.
func (k Keeper) eachGuest(t agents.Task, team []agents.Agent, f func(g *sandbox.Guest) error) error {
	var group errgroup.Group
	group.SetLimit(guestsAtOnce)
	for i, a := range team {
		if a.Guest() && a.RuntimeStatus != sandbox.Removed {
			group.Go(func() error {
				g := k.Guest(t, a)
				err := f(&g)
				if team[i] = g.Agent; err != nil {
					return fmt.Errorf("%s: %w", g.SandboxName, err)
				}
				return nil
			})
		}
	}
	return group.Wait()
}

// checkRuntime refuses a spawn that its runtime cannot serve, before anything exists.
func checkRuntime(ctx context.Context, t agents.Task, cells []Spec) error {
	if t.Runtime == agents.Host {
		return nil
	}
	if t.Base == "" {
		return errors.New("a guest works on a branch, so --runtime needs a repository with a commit, and cannot go with --shared")
	}
	for _, cell := range cells {
		if cell.Raw() && t.Placement.Image == "" {
			return fmt.Errorf("the raw command %.40q runs in a guest only with --image, naming an image that has it", cell.Command)
		}
	}
	var problems []string
	for _, check := range sandbox.Preflight(ctx, t.Runtime, t.Placement) {
		if check.Problem != "" {
			problems = append(problems, check.Name+": "+check.Problem)
		}
	}
	if len(problems) > 0 {
		return fmt.Errorf("%s is not ready:\n  %s", t.Runtime, strings.Join(problems, "\n  "))
	}
	return nil
}

// provision gives each agent its guest. The task's integration branch exists already.
func (k Keeper) provision(ctx context.Context, t agents.Task, team []agents.Agent) error {
	var branches []string
	for _, a := range team {
		if a.Guest() && a.Worktree == "" {
			branches = append(branches, a.Branch)
		}
	}
	var cargo sandbox.Cargo
	if len(branches) > 0 {
		err := worktree.Repo(t.Repo).CreateBranches(ctx, t.Base, branches)
		if err == nil {
			cargo, err = sandbox.Load(ctx, t)
		}
		defer cargo.Close()
		if err != nil {
			return err
		}
	}
	err := k.eachGuest(t, team, func(g *sandbox.Guest) error { return g.Provision(ctx, cargo) })
	return cmp.Or(context.Cause(ctx), err)
}

// stopGuests ends the agents in their guests, fetches their commits and stops the guests.
func (k Keeper) stopGuests(ctx context.Context, t agents.Task, team []agents.Agent) error {
	return k.eachGuest(t, team, func(g *sandbox.Guest) error {
		if g.RuntimeStatus == sandbox.Stopped {
			return nil
		}
		err := g.Visit(ctx, func() error {
			if _, err := g.Ask[bool](ctx, "end", g.ID); err != nil {
				return err
			}
			_, err := g.Collect(ctx)
			return err
		})
		if errors.Is(err, sandbox.ErrGone) {
			return g.Mark(k.DB, sandbox.Removed)
		}
		// It is stopped even so, which keeps its work for the next try.
		if stopErr := g.Stop(ctx); stopErr != nil || err != nil {
			return fmt.Errorf("%w; its work is still in it, so run this again once the runtime answers", errors.Join(err, stopErr))
		}
		return g.Mark(k.DB, sandbox.Stopped)
	})
}

// Collect fetches the commits of the team's guests, and returns by agent what else they hold.
func (k Keeper) Collect(ctx context.Context, t agents.Task, team []agents.Agent) (map[string]sandbox.Holdings, error) {
	all := map[string]sandbox.Holdings{}
	var adding sync.Mutex
	err := k.eachGuest(t, team, func(g *sandbox.Guest) error {
		err := g.Visit(ctx, func() error {
			has, err := g.Collect(ctx)
			adding.Lock()
			defer adding.Unlock()
			all[g.ID] = has
			return err
		})
		if errors.Is(err, sandbox.ErrGone) {
			return nil
		}
		return err
	})
	return all, err
}

// guestWork is what removing a guest would lose. Its committed tip is on the host afterwards.
// git on the host never looks at a guest's files, since they can tell it what to run.
func guestWork(ctx context.Context, g sandbox.Guest) (work worktree.Work, err error) {
	err = g.Visit(ctx, func() error {
		has, err := g.Collect(ctx)
		work = has.Work
		return err
	})
	if errors.Is(err, sandbox.ErrGone) && (g.Worktree == "" || !worktree.Dir(g.Worktree).Exists()) {
		return work, nil
	}
	return work, err
}

func (k Keeper) removeGuests(ctx context.Context, t agents.Task, team []agents.Agent) error {
	return k.eachGuest(t, team, func(g *sandbox.Guest) error {
		if err := g.Remove(ctx); err != nil {
			return err
		}
		return errors.Join(g.Mark(k.DB, sandbox.Removed), os.RemoveAll(k.State.Agent(g.ID)))
	})
}
