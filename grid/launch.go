package grid

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"amux/agents"
	"amux/events"
	"amux/internal/lock"
	"amux/internal/proc"
	"amux/providers"
	"amux/worktree"
)

// Launch is the first thing that runs in an agent's pane. Once the spawn is committed it
// turns into the agent, so it returns only on failure. first claims the agent's first prompt.
func Launch(ctx context.Context, h events.Hub, taskID, agentID string, first func(events.Agent) (string, error)) error {
	fmt.Println() // tmux scrolls a dead pane by one line, which would hide the only line of a short error
	encoded, err := h.Tmux.TakeBuffer(ctx, envBuffer(agentID))
	if err != nil {
		return fmt.Errorf("this pane has had its launch; `amux restore` starts an agent again: %w", err)
	}
	env, err := base64.StdEncoding.DecodeString(encoded)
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
	if err := becomeAgent(*t, a.Agent, strings.Split(string(env), "\x00")); err != nil {
		return err
	}

	settings, err := Settings(h.State, t.Dir)
	if err != nil {
		return err
	}
	if err := setUp(ctx, h, *a, settings.Setup); err != nil {
		return err
	}
	// A raw command is the user's own from first word to last, so it gets the adapter and nothing from the config.
	recipe := providers.Recipe{Name: a.Provider, Adapted: providers.Named(a.Provider)}
	if !a.Raw() {
		if recipe, err = installed(settings.Config, a.Command); err != nil {
			return err
		}
	}
	l := providers.Launch{Agent: a.Agent, Repo: t.Repo, State: h.State, Amux: h.Run().Program(), Resume: a.Session, Restored: a.Detail == restored}
	if !a.Raw() && recipe.TakesPrompt() {
		if l.Prompt, err = first(*a); err != nil {
			return err
		}
	}
	args, err := recipe.Arguments(ctx, l)
	if err != nil {
		return err
	}
	if err := h.DB.Close(); err != nil {
		return err
	}
	if !a.Raw() {
		return proc.Replace(slices.Concat(recipe.Command, args), os.Environ())
	}
	return proc.Replace(shellArgv(a.Agent, *t, args), os.Environ())
}

func shellArgv(a agents.Agent, t agents.Task, args []string) []string {
	head, program, rest := providers.Program(a.Command)
	// A script named by a relative path may be untracked, and so missing from the worktree.
	if original := filepath.Join(t.Dir, program); strings.Contains(program, "/") && !filepath.IsAbs(program) &&
		!worktree.Dir(program).Exists() && worktree.Dir(original).Exists() {
		program = shellescape.Quote(original)
	}
	if len(args) > 0 {
		program += ` "$@"`
	}
	// Always sh, so that the result does not depend on the user's shell. A lone command replaces
	// it, which makes the pane's exit status and signals the command's own.
	if head == "" && !strings.ContainsAny(a.Command, ";&|\n(){}") {
		if _, err := proc.Find(strings.TrimSuffix(program, ` "$@"`)); err == nil {
			head = "exec "
		}
	}
	return append([]string{"/bin/sh", "-c", head + program + rest, "sh"}, args...)
}
