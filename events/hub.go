package events

import (
	"amux/agents"
	"amux/internal/bell"
	"amux/internal/paths"
	"amux/internal/store"
	"amux/tmuxctl"
)

// The topics that processes listen on, besides an agent's id for changes to its state and messages.
const (
	TopicLog     = "log"     // every event
	TopicChanges = "changes" // any agent's state or messages
)

// Hub is the store and one tmux socket: what every operation works on.
type Hub struct {
	DB    *store.DB
	Tmux  tmuxctl.Server
	State paths.State
}

// On returns the hub of a socket, with the same store.
func (h Hub) On(socket tmuxctl.Socket) Hub {
	h.Tmux = tmuxctl.Server{Socket: socket, Note: h.State.Socket(string(socket)).Server()}
	return h
}

// Socket is the path of the tmux socket.
func (h Hub) Socket() string { return string(h.Tmux.Socket) }

// Run is the socket's directory.
func (h Hub) Run() paths.Socket { return h.State.Socket(h.Socket()) }

// Bells is where this socket's processes listen.
func (h Hub) Bells() bell.Board { return bell.Board(h.Run().Bells()) }

// Wake tells whoever waits on these agents, and the controller, to look again.
func (h Hub) Wake(ids ...string) { h.Bells().Ring(append(ids, TopicChanges, TopicLog)...) }

// Announce shows new states on the panes and wakes those who wait. The store has them already.
func (h Hub) Announce(changed ...Agent) {
	if len(changed) == 0 {
		return
	}
	var ids []string
	for _, a := range changed {
		ids = append(ids, a.ID)
	}
	// Only those who wait on these agents are in a hurry. The rest would compete with tmux for a core.
	h.Bells().Ring(ids...)
	h.Show(changed...)
	h.Wake()
}

// Show puts agents' states on their panes.
func (h Hub) Show(changed ...Agent) {
	var stamps []tmuxctl.Stamp
	for _, a := range changed {
		if a.Pane != "" && a.Server.Alive() {
			stamps = append(stamps, tmuxctl.Stamp{Pane: a.Pane, State: string(a.State)})
		}
	}
	_ = h.Tmux.Stamp(stamps...) // only a view, which the controller mends
}

// Observed is a report that amux made itself by looking at an agent.
type Observed struct {
	Agent  Agent // as it was before the look
	Report agents.Report
}

// Correct logs observations and announces them. One that a hook has overtaken is dropped,
// but an exit is overtaken only by a restart.
func (h Hub) Correct(seen ...Observed) error {
	if len(seen) == 0 {
		return nil
	}
	var changed []Agent
	err := h.DB.Tx(func(tx store.Querier) error {
		for _, o := range seen {
			a, err := ByID(tx, o.Agent.ID)
			if err != nil {
				return err
			}
			if a == nil || a.Ending != "" || a.Process != o.Agent.Process || o.Report.Ending == "" && (a.Heard != o.Agent.Heard || a.State != o.Agent.State) {
				continue
			}
			if err := Append(tx, a, o.Report); err != nil {
				return err
			}
			changed = append(changed, *a)
		}
		return nil
	})
	if err == nil {
		h.Announce(changed...)
	}
	return err
}
