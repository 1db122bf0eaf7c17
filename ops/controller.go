package ops

import (
	"context"
	"fmt"

	"al.essio.dev/pkg/shellescape"

	"amux/events"
	"amux/grid"
	"amux/internal/proc"
	"amux/messages"
)

// ControllerName is the bell that a server's controller keeps while it runs, and the lock that it holds.
func ControllerName(server proc.ID) string { return "controller-" + string(server) }

// ensureController starts the server's controller if it has none. The tmux server starts it, so it is
// nobody's child, inside a shell loop that restarts it until it exits with 0 or the server is gone.
func (s *Session) ensureController(ctx context.Context, server proc.ID) {
	err := grid.Link(s.Run(), false)
	if err == nil && len(s.Bells().Listening(ControllerName(server))) == 0 && server.Alive() {
		run := shellescape.QuoteCommand([]string{s.Run().Program(), "controller", string(s.State), s.Socket(), string(server)})
		err = s.Tmux.Background(ctx, fmt.Sprintf("cd /; while kill -0 %d && ! %s; do sleep 0.2; done", server.PID(), run))
	}
	if err != nil && server.Alive() {
		s.Say("the controller did not start, so messages wait: " + err.Error())
	}
}

// Launch turns a new pane's process into its agent.
func Launch(ctx context.Context, h events.Hub, taskID, agentID string) error {
	return grid.Launch(ctx, h, taskID, agentID, messages.TakeFirst)
}
