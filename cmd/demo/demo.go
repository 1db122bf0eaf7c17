// Package demo shows amux at work: it runs the real commands on scripted agents in a scratch directory.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"al.essio.dev/pkg/shellescape"

	"amux/events"
	"amux/internal/proc"
)

const workspace, task = "shop", "task0"

// Step is one command of the demo.
type Step struct {
	Caption string `json:"caption,omitempty"`
	Command string `json:"command"`
	Output  string `json:"output"`
}

// show is one run of the demo.
type show struct {
	*scratch
	out     io.Writer
	watched bool // the grid is on the terminal
	steps   []Step
}

// Run tells the story on out or, with watch, in the grid on this terminal. It leaves nothing behind.
func Run(ctx context.Context, out io.Writer, watch bool) ([]Step, error) {
	place, err := newScratch()
	if err != nil {
		return nil, err
	}
	s := &show{scratch: place, out: out}
	s.say("The agents in this demo are scripted: they use no model and need no account.\nThe commands are real, on a scratch repository, store and tmux server.\n")
	if err = s.furnish(ctx, watch); err == nil {
		err = s.story(ctx, watch)
	}
	removeErr := s.remove()
	last := "The demo is over"
	if errors.Is(err, errLeft) {
		last, err = "You left the demo", nil
	} else if ctx.Err() != nil {
		err = context.Cause(ctx) // not the failure of the command that it cut short
	}
	if err = errors.Join(err, removeErr); err == nil {
		s.say("\n" + last + ", and its scratch directory is gone.\nWith real agents, in your repository:\n" +
			"  amux spw shop -a claude:2 -a codex --prompt \"Split TODO.md between you\"\n  amux attach shop\n")
	}
	return s.steps, err
}

func (s *show) story(ctx context.Context, watch bool) error {
	if err := s.step(ctx, "Start two agents, each with its own worktree and branch.", "spw", workspace, "-a", "sh "+agentFile+":2"); err != nil {
		return err
	}
	team, err := s.team(ctx)
	if err != nil {
		return err
	}
	work := func(ctx context.Context) error { return s.work(ctx, team[0], team[1]) }
	if watch {
		err = s.watch(ctx, team[0], work)
	} else {
		err = work(ctx)
	}
	if err != nil {
		return err
	}
	return s.step(ctx, "End the agents and remove their worktrees.", "kw", workspace, "--clean")
}

func (s *show) work(ctx context.Context, cart, checkout events.Agent) error {
	for _, step := range []struct {
		caption string
		args    []string
	}{
		{"Give each a job. A message is delivered once its receiver reports it.", []string{"send", checkout.Name, "Write pay.sh"}},
		{"", []string{"send", cart.Name, "Write cart.sh"}},
		{"They commit and leave notes, and one messages the other.", []string{"event", "wait", cart.Name}},
		{"", []string{"event", "wait", checkout.Name}},
		{"Read what they left for the team.", []string{"notes"}},
		{"Merge their branches. Your own checkout is not touched.", []string{"integrate", workspace, task}},
	} {
		if err := s.step(ctx, step.caption, step.args...); err != nil {
			return err
		}
		if step.args[0] == "event" && !s.watched {
			s.replay(step.args[2])
		}
	}
	return nil
}

// step shows an amux command, runs it and shows what it printed.
func (s *show) step(ctx context.Context, caption string, args ...string) error {
	step := Step{Caption: caption, Command: "amux " + shellescape.QuoteCommand(args)}
	if caption != "" {
		s.pause(ctx, 2)
		s.say("\n# " + caption + "\n")
	}
	s.pause(ctx, 1)
	s.say("$ " + step.Command + "\n")
	var err error
	if step.Output, err = s.amux(ctx, proc.Cmd{Args: args}); err != nil {
		return fmt.Errorf("the demo stopped at `%s`: %w", step.Command, err)
	}
	s.say(step.Output)
	s.steps = append(s.steps, step)
	return nil
}

// replay prints what an agent's pane showed, for a reader who does not see the grid.
func (s *show) replay(name string) {
	for line := range strings.Lines(s.agentLog(name)) {
		s.say(strings.TrimRight("  "+name+" | "+line, " \n") + "\n")
	}
}

func (s *show) say(text string) {
	_, _ = io.WriteString(s.out, text) // a reader that has gone ends the demo by its signal
}
