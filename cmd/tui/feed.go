package tui

import (
	"context"
	"errors"
	"reflect"
	"runtime"
	"runtime/debug"
	"time"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"amux/ops"
)

const (
	// burst is how long changes are gathered, which bounds the work under a storm of them.
	burst = 25 * time.Millisecond
	// clockStep is the finest time shown, so that an idle screen seldom draws.
	clockStep = 10 * time.Second
)

// Possible reports whether there is a terminal to show a screen on.
func Possible() bool { return term.IsTerminal(unix.Stdin) && term.IsTerminal(unix.Stdout) }

// Feed is what a screen shows. It is read whenever a change is announced, and otherwise at its pace.
type Feed[T any] struct {
	Interval time.Duration
	Read     func() (T, error)
	Lively   func(T) bool // whether it is likely to change unannounced
	Calm     bool         // unless it is lively, it is read only as often as the clock steps
}

func (f Feed[T]) pause(p pace, last Reading[T]) time.Duration {
	if f.Calm && last.Err == "" && !f.Lively(last.Data) {
		return clockStep
	}
	return p.pause()
}

// Reading is the message that brings a feed's data.
type Reading[T any] struct {
	Data T
	Now  time.Time
	Err  string
}

// pace is how often a feed reads unprompted: at the interval, and a third as often once all has been still for a while.
type pace struct {
	interval time.Duration
	still    int // reads
}

func (p *pace) saw(activity bool) {
	p.still++
	if activity {
		p.still = 0
	}
}

func (p *pace) pause() time.Duration {
	if p.still >= 5 {
		return 3 * p.interval
	}
	return p.interval
}

// Run shows a model on the terminal until the person quits, and sends it the feed's readings and its preview's screens.
func Run[T any](ctx context.Context, client *ops.Client, m tea.Model, preview *Preview, feed Feed[T]) error {
	// A screen stays open and does little. By default it would keep a heap cache for each core, and let 4 MB of garbage gather.
	runtime.GOMAXPROCS(1)
	debug.SetGCPercent(25)
	defer func(say func(string)) { client.Say = say }(client.Say)
	client.Say = func(string) {} // it would tear the screen
	changes, err := ops.Changes.Call(ctx, client, struct{}{})
	if err != nil {
		return err
	}
	defer changes.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	last := Reading[T]{Now: time.Now()}
	if last.Data, err = feed.Read(); err != nil {
		return err
	}
	preview.watch = make(chan string, 1)
	m.Update(last)
	program := tea.NewProgram(m)
	go func() {
		for p := (pace{interval: feed.Interval}); changes.Wait(ctx, feed.pause(p, last)) == nil; {
			data, err := feed.Read()
			next := Reading[T]{Data: data, Now: time.Now()}
			if err != nil {
				next.Err = err.Error()
			}
			changed := next.Err != last.Err || !reflect.DeepEqual(next.Data, last.Data)
			p.saw(changed || feed.Lively(data))
			if changed || next.Now.Sub(last.Now) >= clockStep {
				last = next
				program.Send(next)
			}
			select {
			case <-time.After(burst):
			case <-ctx.Done():
			}
		}
	}()
	go followScreen(ctx, client, feed.Interval, preview.watch, func(s Screen) { program.Send(s) })
	if _, err = program.Run(); errors.Is(err, tea.ErrInterrupted) {
		return nil
	}
	return err
}
