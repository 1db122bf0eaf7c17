package grid

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"amux/agents"
	"amux/events"
	"amux/internal/proc"
	"amux/internal/text"
	"amux/sandbox"
	"amux/worktree"
)

// setUp runs the config's setup in the agent's own pane, once for each worktree.
// So it is in view, holds up nobody else, and leaves its output behind if it fails.
func setUp(ctx context.Context, h events.Hub, a sandbox.Guest, command string) (err error) {
	if command == "" || a.Branch == "" {
		return nil
	}
	// The mark lies with what it vouches for: a worktree or a guest.
	run, beside := proc.Cmd{Name: "/bin/sh", Args: []string{"-c", command}}, h.State.Agent(a.ID)
	if a.Guest() {
		run = inGuest(a, true, command)
	} else {
		beside, err = worktree.Dir(a.Worktree).AdminDir(ctx)
	}
	done := filepath.Join(beside, "amux-setup-done")
	if err != nil || worktree.Dir(done).Exists() {
		return err
	}
	run.Stdin, run.Stdout, run.Stderr = os.Stdin, os.Stdout, os.Stderr
	if err := report(ctx, h, a.ID, agents.Report{Kind: agents.KindSpawn, Detail: events.SettingUp + command}); err != nil {
		return err
	}
	fmt.Println("amux: " + events.SettingUp + text.Show(command))
	setup := func() error { _, err := proc.Run(ctx, run); return err }
	if a.Guest() {
		err = setup()
	} else { // what it writes may be secret, and a workflow commits what is left untracked
		err = worktree.Dir(a.Worktree).SetAsideAfter(ctx, setup)
	}
	if err != nil {
		failure := "setup failed: " + strings.TrimPrefix(err.Error(), run.Name+": ")
		return errors.Join(fmt.Errorf("%s, so %s was not started; fix it, then run `amux restore %s %s`", failure, a.Name, a.Workspace, a.Task.Name),
			report(ctx, h, a.ID, agents.Report{Kind: agents.KindExit, Ending: agents.Crashed, Detail: failure}))
	}
	return errors.Join(os.WriteFile(done, nil, 0o600), report(ctx, h, a.ID, agents.Report{Kind: agents.KindSpawn, Detail: "setup done"}))
}

// cleanupLimit bounds the config's cleanup in one worktree.
const cleanupLimit = 5 * time.Minute

// cleanUp runs the config's cleanup in each worktree that setup has run in or would have.
func (k Keeper) cleanUp(ctx context.Context, t agents.Task) error {
	settings, err := Settings(k.State, t.Dir)
	if err != nil {
		return err
	}
	if err := settings.Untrusted("cleanup"); err != nil {
		k.Say(err.Error())
	}
	team, err := agents.OfTask(k.DB, t.ID)
	if err != nil || settings.Cleanup == "" {
		return err
	}
	ctx, cancel := context.WithTimeoutCause(ctx, cleanupLimit, fmt.Errorf("it took over %v", cleanupLimit))
	defer cancel()
	var group errgroup.Group
	for _, a := range append(team, Checker(t)) {
		if hasOwnPlace(a) {
			group.Go(func() error { return k.cleanUpAfter(ctx, t, a, settings.Cleanup) })
		}
	}
	return group.Wait()
}

// hasOwnPlace reports whether an agent, or the checker, still has a guest or a worktree that was made for it.
func hasOwnPlace(a agents.Agent) bool {
	if a.Guest() {
		return a.RuntimeStatus != sandbox.Removed
	}
	return (a.OwnsBranch() || a.ID == "") && worktree.Dir(a.Worktree).Exists()
}

func (k Keeper) cleanUpAfter(ctx context.Context, t agents.Task, a agents.Agent, command string) (err error) {
	var out proc.Tail
	run := func(cmd proc.Cmd) error {
		cmd.Stdout, cmd.Stderr = &out, &out
		_, err := proc.Run(ctx, cmd)
		return err
	}
	if a.Guest() {
		g := k.Guest(t, a)
		err = g.Visit(ctx, func() error { return run(inGuest(g, false, command)) })
	} else {
		err = run(proc.Cmd{Name: "/bin/sh", Args: []string{"-c", command}, Dir: a.Worktree, Env: k.EnvFor(t, a)})
	}
	if err == nil {
		return nil
	}
	end := string(out[max(0, len(out)-1000):])
	return fmt.Errorf("cleanup failed in %s (%w): %s", cmp.Or(a.SandboxName, a.Worktree), err, text.Line(end, 1000))
}

// Checker describes the worktree that a task's checks run in as if it were an agent's, since it is set up as one.
func Checker(t agents.Task) agents.Agent {
	return agents.Agent{Name: "check", Workspace: t.Workspace, Task: t.Name, Dir: t.Scratch(), Worktree: t.Scratch(), Port: t.Port}
}
