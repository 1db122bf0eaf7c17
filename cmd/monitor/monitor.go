// Package monitor is the live view of every agent. It reads, and never types into or changes one.
package monitor

import (
	"context"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"amux/agents"
	"amux/ops"
)

// Options are the monitor's flags. A zero width is chosen to fit.
type Options struct {
	Width, TreeWidth int
	Interval         time.Duration
}

const (
	recentEntries = 12
	// burst is how long changes are gathered, which bounds the work under a storm of them.
	burst = 25 * time.Millisecond
	// clockStep is the finest time shown, so that an idle monitor seldom draws.
	clockStep = 10 * time.Second
)

// What the feeds send the model.
type (
	overviewMsg struct {
		ops.OverviewResult
		now time.Time
		err string
	}
	screenMsg struct{ name, screen string }
)

// pace is how often a feed reads unprompted: at the interval, and a third as often once all has been still for a while.
type pace struct {
	interval time.Duration
	still    int // reads
}

func (p *pace) saw(activity bool) {
	if p.still++; activity {
		p.still = 0
	}
}

func (p *pace) pause() time.Duration {
	if p.still >= 5 {
		return 3 * p.interval
	}
	return p.interval
}

// Run shows the monitor on the terminal until the person quits.
func Run(ctx context.Context, client *ops.Client, opts Options) error {
	client.Say = func(string) {} // it would tear the screen
	changes, err := ops.Changes.Call(ctx, client, struct{}{})
	if err != nil {
		return err
	}
	defer changes.Close()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	watch := make(chan string, 1)
	m := &model{opts: opts, watch: watch, visit: func(name string) tea.Cmd {
		v := &visit{ctx: ctx, client: client, name: name}
		return tea.Exec(v, func(err error) tea.Msg { return visitedMsg{v.popup, err} })
	}}
	last := overview(ctx, client)
	m.Update(last)
	program := tea.NewProgram(m)
	go func() {
		for p := (pace{interval: opts.Interval}); changes.Wait(ctx, p.pause()) == nil; {
			next := overview(ctx, client)
			changed := next.err != last.err || !reflect.DeepEqual(next.OverviewResult, last.OverviewResult)
			p.saw(changed || slices.ContainsFunc(next.Agents, func(r ops.Row) bool { return r.State == agents.Busy }))
			if changed || next.now.Sub(last.now) >= clockStep {
				last = next
				program.Send(next)
			}
			select {
			case <-time.After(burst):
			case <-ctx.Done():
			}
		}
	}()
	go followScreen(ctx, client, opts.Interval, watch, program.Send)
	if _, err = program.Run(); errors.Is(err, tea.ErrInterrupted) {
		return nil
	}
	return err
}

func overview(ctx context.Context, client *ops.Client) overviewMsg {
	res, err := ops.Overview.Call(ctx, client, recentEntries)
	msg := overviewMsg{OverviewResult: res, now: time.Now()}
	if err != nil {
		msg.err = err.Error()
	}
	return msg
}

// followScreen sends the screen of the agent last named on watch whenever it differs,
// and has its worktree looked at once the selection rests on it.
func followScreen(ctx context.Context, client *ops.Client, interval time.Duration, watch <-chan string, send func(tea.Msg)) {
	const rest = 200 * time.Millisecond
	var name string
	var last screenMsg
	inspect := time.AfterFunc(time.Hour, func() {})
	for p := (pace{interval: interval}); ; {
		select {
		case next := <-watch:
			p.saw(true)
			if next != name {
				inspect.Stop()
				inspect = time.AfterFunc(rest, func() { _, _ = ops.Inspect.Call(ctx, client, next) }) // the row keeps its last figures
			}
			name = next
		case <-time.After(p.pause()):
		case <-ctx.Done():
			return
		}
		now := screen(ctx, client, name)
		if p.saw(now != last); now != last {
			last = now
			send(now)
		}
	}
}

func screen(ctx context.Context, client *ops.Client, name string) screenMsg {
	if name == "" {
		return screenMsg{}
	}
	res, err := ops.Peek.Call(ctx, client, ops.PeekRequest{Agent: name, Colour: true})
	if err != nil {
		res.Screen = "(no pane)"
	}
	return screenMsg{name, res.Screen}
}

// Frame writes the monitor once, as plain text and tall enough for every agent.
func Frame(ctx context.Context, client *ops.Client, opts Options, out io.Writer) error {
	msg := overview(ctx, client)
	if msg.err != "" {
		return errors.New(msg.err)
	}
	const width, spare = 160, 20
	m := &model{opts: opts, still: true, width: max(opts.Width, width)}
	m.Update(msg)
	m.Update(screen(ctx, client, m.selected))
	m.Update(tea.WindowSizeMsg{Width: m.width, Height: len(m.lines) + spare})
	var frame strings.Builder
	for line := range strings.Lines(ansi.Strip(m.draw())) {
		if line = strings.TrimRight(line, " \n"); strings.Trim(line, " │") != "" {
			frame.WriteString(line + "\n")
		}
	}
	_, err := io.WriteString(out, frame.String())
	return err
}

// visit lends the terminal to tmux.
type visit struct {
	ctx    context.Context
	client *ops.Client
	name   string
	popup  bool
}

type visitedMsg struct {
	popup bool
	err   error
}

func (v *visit) Run() (err error) {
	v.popup, err = ops.Visit.Call(v.ctx, v.client, v.name)
	return err
}

func (*visit) SetStdin(io.Reader)  {}
func (*visit) SetStdout(io.Writer) {}
func (*visit) SetStderr(io.Writer) {}
