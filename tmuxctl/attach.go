package tmuxctl

import (
	"context"
	"os"
	"slices"
	"strings"

	"amux/internal/proc"
)

// Attach shows a session, window or pane. Inside this server it switches the client over;
// anywhere else this process becomes a client, nested if it runs in another tmux.
func (s Server) Attach(ctx context.Context, target string) error {
	if here, _, _ := Here(); here == s {
		// The environment tells tmux which client is meant.
		_, err := s.call(ctx, proc.Cmd{Args: []string{"switch-client", "-t", target}, Env: os.Environ()})
		return err
	}
	env := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "TMUX=") || strings.HasPrefix(v, "TMUX_PANE=")
	})
	return proc.Replace([]string{"tmux", "-u", "-S", string(s), "attach-session", "-t", target}, env)
}
