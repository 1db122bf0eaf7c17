package tmuxctl

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"amux/internal/proc"
)

// Client is an attached terminal.
type Client struct {
	Name, TTY string
	Pane      string // the one that its keys go to
	Focused   bool   // true where the terminal does not say
	activity  int
}

// Clients lists the attached terminals, the most recently used first.
func (s Server) Clients(ctx context.Context) ([]Client, error) {
	out, err := s.do(ctx, "list-clients", "-F", "#{client_name} #{client_tty} #{pane_id} #{client_activity} #{client_flags}")
	return parseClients(out), unlessDown(err)
}

func parseClients(out string) (clients []Client) {
	for line := range strings.Lines(out) {
		if f := strings.Split(strings.TrimSpace(line), " "); len(f) == 5 {
			activity, _ := strconv.Atoi(f[3])
			clients = append(clients, Client{f[0], f[1], f[2], slices.Contains(strings.Split(f[4], ","), "focused"), activity})
		}
	}
	slices.SortStableFunc(clients, func(a, b Client) int { return cmp.Compare(b.activity, a.activity) })
	return clients
}

// Tell shows a line of text on the clients' status lines, and rings their bell if asked to.
func (s Server) Tell(ctx context.Context, clients []Client, message string, bell bool) error {
	var sc script
	for _, c := range clients {
		sc.add(tell(message, "-c", c.Name))
		if tty, err := os.OpenFile(c.TTY, os.O_WRONLY|syscall.O_NOCTTY|syscall.O_NONBLOCK, 0); err == nil {
			if bell {
				_, _ = tty.WriteString("\a") // tmux rings only for what a pane prints
			}
			_ = tty.Close()
		}
	}
	if sc.Len() == 0 {
		return nil
	}
	_, err := s.run(ctx, &sc)
	return unlessMissing(err)
}

// tell escapes the message three times over: for strftime, for formats, and for the status line's styles.
func tell(message string, flags ...string) string {
	message = literal(strings.NewReplacer("%", "%%", "#", "##").Replace(message))
	return command(slices.Concat([]string{"display-message", "-d", "3000"}, flags, []string{"--", message})...)
}

// Capture returns a pane's text, with up to history lines from above the screen.
func (s Server) Capture(ctx context.Context, pane string, history int) (string, error) {
	return s.do(ctx, "capture-pane", "-p", "-J", "-S", strconv.Itoa(-history), "-t", pane)
}

// Version is tmux's own account of its version, such as 3.3a.
func Version(ctx context.Context) (string, error) {
	out, err := proc.Run(ctx, proc.Cmd{Name: "tmux", Args: []string{"-V"}})
	return strings.TrimPrefix(strings.TrimSpace(out), "tmux "), err
}
