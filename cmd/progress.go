package cmd

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// spinner owns the terminal's last line, and gives it up to whatever is printed.
type spinner struct {
	mu    sync.Mutex
	shown bool
	over  bool
}

// progress shows on a terminal that a step is still running, once it has taken long enough to wonder.
// It ends when the command prints its result, or the returned function is called.
func (a *app) progress(label string) (stop func()) {
	if !term.IsTerminal(unix.Stderr) || os.Getenv("TERM") == "dumb" {
		return func() {}
	}
	const wonder, frame = 400 * time.Millisecond, 100 * time.Millisecond
	s, stderr, start := &spinner{}, a.stderr, time.Now()
	a.stdout, a.stderr = yielding{s, a.stdout, true}, yielding{s, stderr, false}
	go func() {
		frames := []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")
		<-time.After(wonder)
		for i := 0; ; i++ {
			s.mu.Lock()
			if s.over {
				s.mu.Unlock()
				return
			}
			_, _ = fmt.Fprintf(stderr, "\r\x1b[K%c %s (%.0f s)", frames[i%len(frames)], label, time.Since(start).Seconds())
			s.shown = true
			s.mu.Unlock()
			<-time.After(frame)
		}
	}()
	return func() { _, _ = yielding{s, io.Discard, true}.Write(nil) }
}

// yielding clears the spinner's line before it writes.
type yielding struct {
	*spinner
	to   io.Writer
	last bool
}

func (y yielding) Write(p []byte) (int, error) {
	y.mu.Lock()
	defer y.mu.Unlock()
	if y.shown {
		_, _ = os.Stderr.WriteString("\r\x1b[K")
	}
	y.shown, y.over = false, y.over || y.last
	return y.to.Write(p)
}
