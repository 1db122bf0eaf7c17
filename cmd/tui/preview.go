package tui

import (
	"context"
	"slices"
	"time"

	"github.com/charmbracelet/x/ansi"

	"amux/internal/text"
	"amux/ops"
)

// Screen is the message that brings an agent's screen.
type Screen struct{ Name, Text string }

// Capture reads an agent's screen, or why it has none.
func Capture(ctx context.Context, client *ops.Client, name string) Screen {
	if name == "" {
		return Screen{}
	}
	res, err := ops.Peek.Call(ctx, client, ops.PeekRequest{Agent: name, Colour: true})
	if err != nil {
		res.Screen = Dim(ansi.Wordwrap(text.Line(err.Error(), 300), 40, "")) // as narrow as a preview gets
	}
	return Screen{name, res.Screen}
}

// Preview is the live screen of one agent at a time.
type Preview struct {
	name   string
	status any
	screen Screen
	watch  chan string
	// Every key draws a frame, and cropping is most of one.
	cropped []string
	size    [2]int
}

// Watch names the agent to follow, or none. A change of its status is also the moment when its screen has changed.
func (p *Preview) Watch(name string, status any) {
	if p.watch != nil && (name != p.name || status != p.status) {
		select {
		case <-p.watch:
		default:
		}
		p.watch <- name
	}
	p.name, p.status = name, status
}

// Show takes a screen that has arrived.
func (p *Preview) Show(s Screen) { p.screen, p.cropped = s, nil }

// Lines is the end of the followed agent's screen.
func (p *Preview) Lines(width, height int) []string {
	if p.screen.Name != p.name {
		return nil
	}
	if size := [2]int{width, height}; p.cropped == nil || size != p.size {
		p.cropped, p.size = crop(p.screen.Text, width, height), size
	}
	return slices.Clone(p.cropped)
}

// followScreen sends the screen of the agent last named on watch whenever it differs,
// and has its worktree looked at once the selection rests on it.
func followScreen(ctx context.Context, client *ops.Client, interval time.Duration, watch <-chan string, send func(Screen)) {
	const rest = 200 * time.Millisecond
	var name string
	var last Screen
	inspect := time.AfterFunc(time.Hour, func() {})
	for p := (pace{interval: interval}); ; {
		select {
		case next := <-watch:
			p.saw(true)
			if next != name && next != "" {
				inspect.Stop()
				inspect = time.AfterFunc(rest, func() { _, _ = ops.Inspect.Call(ctx, client, next) }) // the row keeps its last figures
			}
			name = next
		case <-time.After(p.pause()):
		case <-ctx.Done():
			return
		}
		now := Capture(ctx, client, name)
		p.saw(now != last)
		if now != last {
			last = now
			send(now)
		}
	}
}
