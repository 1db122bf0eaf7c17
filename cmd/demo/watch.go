package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"amux/events"
	"amux/internal/proc"
)

// beat is about the time it takes to read a short line.
const beat = 1200 * time.Millisecond

var errLeft = errors.New("the viewer left")

// pause gives a person time to read. With nobody watching it takes none.
func (s *show) pause(ctx context.Context, beats time.Duration) {
	if !s.watched {
		return
	}
	select {
	case <-time.After(beats * beat):
	case <-ctx.Done():
	}
}

// watch runs part of the story with the terminal attached: the agents' panes above, the commands below.
// It prints that part afterwards, so that the whole story stays on the screen.
func (s *show) watch(ctx context.Context, a events.Agent, part func(context.Context) error) error {
	file, err := os.Create(s.path("story"))
	if err != nil {
		return err
	}
	defer file.Close()
	terminal := s.out
	var told bytes.Buffer
	s.out, s.watched = file, true
	defer func() { s.out, s.watched = terminal, false; s.say(told.String()) }()
	for _, step := range s.steps {
		s.say("# " + step.Caption + "\n$ " + step.Command + "\n" + step.Output)
	}
	s.out = io.MultiWriter(file, &told)

	if err := s.server.Caption(ctx, a.Pane, "your shell", file.Name()); err != nil {
		return err
	}
	ctx, leave := context.WithCancelCause(ctx)
	defer leave(nil)
	detached := make(chan struct{})
	go func() {
		defer close(detached)
		// tmux draws on the terminal that it reads; on stdout it would only say that it has detached.
		if _, err := s.amux(ctx, proc.Cmd{Args: []string{"attach", workspace}, Stdin: os.Stdin}); err != nil {
			leave(fmt.Errorf("show the grid: %w; `amux demo | cat` prints the steps instead", err))
		}
		leave(errLeft)
	}()
	err = part(ctx)
	if err == nil {
		s.pause(ctx, 5)
	} else if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	leave(nil) // the client restores the terminal as it ends
	<-detached
	return err
}
