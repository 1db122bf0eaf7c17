package grid

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"amux/agents"
	"amux/events"
	"amux/internal/lock"
	"amux/internal/proc"
	"amux/internal/store"
	"amux/providers"
	"amux/worktree"
)

// Launch is the first thing that runs in an agent's pane. Once the spawn is committed it
// turns into the agent, so it returns only on failure. first prepares the launch with the agent's first prompt.
func Launch(ctx context.Context, h events.Hub, taskID, agentID string, first func(store.Querier, events.Agent, func(prompt string) error) error) error {
	fmt.Println() // tmux scrolls a dead pane by one line, which would hide the only line of a short error
	env, err := unpackEnv()
	if err != nil {
		return err
	}
	release, err := lock.Shared(ctx, gate(h, taskID))
	if err != nil {
		return err
	}
	release()

	a, err := events.ByID(h.DB, agentID)
	switch {
	case err != nil:
		return err
	case a != nil && a.Ending != "":
		return fmt.Errorf("%s was not restarted (%s)", a.Name, a.Detail)
	case a == nil || a.Process != proc.Identify(os.Getpid()):
		return errors.New("the command that made this pane did not finish; run it again")
	}
	t, err := agents.TaskByID(h.DB, taskID)
	if err != nil {
		return err
	}
	if err := becomeAgent(*t, a.Agent, env); err != nil {
		return err
	}

	settings, err := Settings(h.State, t.Dir)
	if err != nil {
		return err
	}
	g := Keeper{Hub: h}.Guest(*t, a.Agent)
	if a.Guest() {
		if err := enterGuest(ctx, h, &g, a.Detail == ""); err != nil {
			return err
		}
	}
	if err := setUp(ctx, h, g, settings.Setup); err != nil {
		return err
	}
	if a.Guest() {
		return hostGuest(ctx, h, g, settings.Config, a.Detail == restored)
	}
	// A raw command is the user's own from first word to last, so it gets the adapter and nothing from the config.
	recipe := providers.Recipe{Name: a.Provider, Adapted: providers.Named(a.Provider)}
	if !a.Raw() {
		if recipe, err = installed(settings.Config, a.Command, os.Environ()); err != nil {
			return err
		}
	}
	l := providers.Launch{Agent: a.Agent, Repo: t.Repo, State: h.State, Amux: h.Run().Program(), Resume: a.Session, Restored: a.Detail == restored}
	if skills := h.State.Skills(t.ID); worktree.Dir(skills).Exists() {
		l.Skills = skills
	}
	var args []string
	prepare := func(prompt string) (err error) {
		l.Prompt = prompt
		args, err = recipe.Arguments(ctx, l)
		return err
	}
	if !a.Raw() && recipe.TakesPrompt() {
		err = first(h.DB, *a, prepare)
	} else {
		err = prepare("")
	}
	if err != nil {
		return err
	}
	if err := h.DB.Close(); err != nil {
		return err
	}
	if !a.Raw() {
		return proc.Replace(slices.Concat(recipe.Command, args), os.Environ())
	}
	return proc.Replace(providers.ShellArgv(a.Command, t.Dir, args), os.Environ())
}

// report logs what a pane's launcher knows of its agent.
func report(ctx context.Context, h events.Hub, agentID string, r agents.Report) error {
	a, err := h.Fresh(ctx, agentID)
	if err != nil {
		return err
	}
	return h.Correct(events.Observed{Agent: a, Report: r})
}
