package tmuxctl

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"amux/internal/proc"
)

// Attach shows a session, window or pane. Inside this server it switches the client over;
// anywhere else this process becomes a client, nested if it runs in another tmux.
func (s Server) Attach(ctx context.Context, target string) error {
	if here, _, _ := Here(); here == s.Socket {
		return s.switchTo(ctx, target)
	}
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return errors.New("attaching needs a terminal; without one, `amux peek NAME` prints an agent's screen")
	}
	return proc.Replace(append([]string{"tmux"}, s.attaching(target)...), outsideTmux())
}

// Visit is Attach for a caller that stays: from outside it returns when the person detaches. It says how to get back.
func (s Server) Visit(ctx context.Context, pane string) error {
	here, _, _ := Here()
	hint := func(words string) []string {
		return []string{";", "display-message", "-d", "3000", words}
	}
	if here == s.Socket {
		return s.switchTo(ctx, pane, hint("#{prefix} a opens the monitor, #{prefix} b the board")...)
	}
	if err := s.Check(ctx); err != nil {
		return err
	}
	detach := "#{prefix} d"
	if here != "" {
		detach = "#{prefix} " + detach // the outer tmux takes the first
	}
	args := append(s.attaching(pane), hint(detach+" goes back")...)
	_, err := proc.Run(ctx, proc.Cmd{Name: "tmux", Args: args, Env: outsideTmux(), Stdin: os.Stdin, Stdout: os.Stdout})
	if proc.ExitCode(err) == 1 && !strings.Contains(err.Error(), "can't") {
		return nil // how a client leaves when its server exits
	}
	return err
}

// attaching is the arguments of a client that attaches. Without -N it would start a second server for a deleted socket.
func (s Socket) attaching(target string) []string {
	return []string{"-u", "-N", "-S", string(s), "attach-session", "-t", target}
}

func (s Server) switchTo(ctx context.Context, target string, then ...string) error {
	// The environment tells tmux which client is meant.
	_, err := s.call(ctx, request{commands: append([]string{"switch-client", "-t", target}, then...), env: os.Environ()})
	return err
}

func outsideTmux() []string {
	return slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "TMUX=") || strings.HasPrefix(v, "TMUX_PANE=")
	})
}
