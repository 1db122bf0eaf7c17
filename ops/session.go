package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"amux/agents"
	"amux/events"
	"amux/grid"
	"amux/internal/paths"
	"amux/internal/proc"
	"amux/internal/store"
	"amux/messages"
	"amux/providers"
	"amux/tmuxctl"
)

// DefaultSocket is the socket's name outside amux.
const DefaultSocket = "amux-root"

// Session is one caller's use of one socket.
type Session struct {
	events.Hub
	Say func(string)
	caller
	env []string
}

// caller is who runs an operation. The transport says; a request never does.
type caller struct {
	agent    *events.Agent // whom it speaks as; nil outside amux
	person   bool
	confined bool
	bounded  bool // it reaches only its workspace and its descendants
	lineage  []proc.Info
}

// Connect opens the store of a state directory for one socket.
func Connect(ctx context.Context, state paths.State, socket tmuxctl.Socket) (events.Hub, error) {
	db, err := store.Open(ctx, state.Store())
	return events.Hub{DB: db, State: state}.On(socket), err
}

// ownServer is the amux server whose pane this process is in, or "".
func ownServer(state paths.State) tmuxctl.Socket {
	here, _, _ := tmuxctl.Here()
	if here == "" || string(here) == os.Getenv(grid.SocketVariable) {
		return here
	}
	if _, err := os.Stat(string(state.Socket(string(here)))); err == nil {
		return here
	}
	return ""
}

// MayEmit reports whether an event could be an agent's: this process runs in a pane of an amux server,
// or it names a pane and the socket exists. It creates nothing.
func (c *Client) MayEmit(pane string) bool {
	h, own, err := locate(c.SocketName)
	if own != "" || os.Getenv(agents.IDVariable) != "" {
		return true
	}
	_, missing := os.Stat(h.Socket())
	return pane != "" && err == nil && missing == nil
}

// locate finds the state directory and the socket to work on, and the amux server that this process is in.
func locate(socketName string) (h events.Hub, own tmuxctl.Socket, err error) {
	if h.State, err = paths.FindState(); err != nil {
		return h, "", err
	}
	own = ownServer(h.State)
	socket := cmp.Or(own, tmuxctl.Socket(os.Getenv(grid.SocketVariable)))
	if socket == "" || socketName != "" && socketName != socket.Name() {
		socket, err = tmuxctl.Named(cmp.Or(socketName, DefaultSocket))
	}
	return h.On(socket), own, err
}

func open(ctx context.Context, socketName string, say func(string)) (*Session, error) {
	hub, own, err := locate(socketName)
	if err == nil {
		hub, err = Connect(ctx, hub.State, hub.Tmux.Socket)
	}
	if err != nil {
		return nil, err
	}
	s := &Session{Hub: hub, Say: say, env: os.Environ()}
	if err := s.identify(ctx, own); err != nil {
		return nil, errors.Join(store.Explain(err, hub.State.Store()), hub.DB.Close())
	}
	return s, nil
}

// identify goes by ancestry first, which no change of environment hides, and then by the pane.
func (s *Session) identify(ctx context.Context, own tmuxctl.Socket) (err error) {
	s.lineage = proc.Lineage()
	ids := make([]proc.ID, len(s.lineage))
	for i, p := range s.lineage {
		ids[i] = p.ID()
	}
	if s.agent, err = events.ByProcess(s.DB, ids); err != nil {
		return err
	}
	if _, serverPID, pane := tmuxctl.Here(); s.agent == nil && own != "" && pane != "" {
		if s.agent, err = inPane(ctx, s.On(own), pane); err != nil {
			return err
		}
		if s.agent != nil && serverPID > 0 && s.agent.Server.PID() != serverPID {
			s.agent = nil // this process outlived its server, whose pane ids are in use again
		}
	}
	s.person = s.agent == nil || s.agent.Provider == "" && s.agent.Raw() && !s.underProvider()
	if s.agent != nil && s.agent.Socket != s.Socket() {
		if !s.person {
			return fmt.Errorf("%s may use only its own socket, %s; leave out -L", s.agent.Name, tmuxctl.Socket(s.agent.Socket).Name())
		}
		s.agent = nil
	}
	return nil
}

// underProvider reports whether the caller descends from a provider that a shell or script in its pane has started.
func (s *Session) underProvider() bool {
	top := slices.IndexFunc(s.lineage, func(p proc.Info) bool { return p.ID() == s.agent.Process })
	return slices.ContainsFunc(s.lineage[:top+1], func(p proc.Info) bool { return providers.Named(p.Name) != nil })
}

// inPane returns the agent in a pane, or nil.
func inPane(ctx context.Context, h events.Hub, pane string) (*events.Agent, error) {
	if a, err := events.ByPane(h.DB, h.Socket(), pane); a != nil || err != nil {
		return a, err
	}
	if err := grid.Adopt(ctx, h); err != nil {
		return nil, err
	}
	return events.ByPane(h.DB, h.Socket(), pane)
}

// requireFull refuses an agent something that would take it beyond its access.
func (s *Session) requireFull(what string) error {
	if s.person || s.agent.Access == agents.Full {
		return nil
	}
	return fmt.Errorf("%s needs full access, and %s has %s; ask your user to run it", what, s.agent.Name, s.agent.Access)
}

// KeeperFor is the keeper of what amux does by itself, with a person's environment.
func KeeperFor(h events.Hub, env []string) grid.Keeper { return AsPerson(h, env).session.keeper() }

func (s *Session) keeper() grid.Keeper {
	return grid.Keeper{Hub: s.Hub, Env: s.env, Say: s.Say, Retire: func(ctx context.Context, a agents.Agent) error {
		return messages.Discard(ctx, s.Hub, a, a.Name+" was ended")
	}, Drain: func(ctx context.Context, t agents.Task) error {
		return ServeMerges(ctx, s.Hub, t.ID, s.Say)
	}}
}

// human reports whether the caller is a person, and no script that has joined as an agent either.
func (s *Session) human() bool { return s.person && (s.agent == nil || !s.agent.Reporter.Alive()) }

// author is the caller's name in what it writes.
func (s *Session) author() string { return nameOf(s.agent) }

func nameOf(a *events.Agent) string {
	if a == nil {
		return "user"
	}
	return a.Name
}
