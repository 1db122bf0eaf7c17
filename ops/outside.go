package ops

import (
	"cmp"
	"context"
	"os"
	"slices"

	"amux/agents"
	"amux/board"
	"amux/events"
	"amux/grid"
	"amux/internal/config"
	"amux/internal/proc"
	"amux/internal/store"
	"amux/internal/text"
	"amux/providers"
	"amux/roles"
)

// Host describes an MCP host that runs outside amux.
type Host struct {
	Program   string
	Workspace string // "" takes the repository's
	Access    agents.Access
	Role      string
}

// InheritPane gives this process the environment of the agent that it descends from, if any. CLIs pass their MCP servers only a part of it.
func InheritPane() {
	for _, p := range slices.Backward(proc.Lineage()) {
		if env := proc.Environ(p.PID); proc.Getenv(env, agents.IDVariable) != "" && proc.Getenv(env, grid.SocketVariable) != "" {
			proc.Setenv(env)
			break
		}
	}
	_ = os.Unsetenv(providers.ChannelVariable) // an MCP server runs outside the sandbox
}

// ForMCP returns a client for one call of an MCP server. It speaks as the pane's agent or, outside amux,
// as an agent without a pane, which joins at the first call. It is never a person.
func (c *Client) ForMCP(ctx context.Context, host Host, say func(string)) (*Client, error) {
	if c.remote() {
		return &Client{Say: say}, nil
	}
	c.opening.Lock()
	defer c.opening.Unlock()
	if c.session != nil && c.session.DB.Replaced() {
		c.session = nil
	}
	if err := c.open(ctx); err != nil {
		return nil, err
	}
	if c.session.agent == nil {
		c.session.Say = say
		joined, err := c.session.join(ctx, host)
		if err != nil {
			return nil, store.Explain(err, c.session.State.Store())
		}
		c.session.agent = &joined
	}
	s := *c.session
	a, err := s.Fresh(ctx, s.agent.ID)
	p := providers.Named(a.Provider)
	s.Say, s.caller = say, caller{agent: &a, bounded: true, confined: p != nil && p.Sandboxed && a.Access != agents.Full}
	return &Client{Say: say, session: &s}, err
}

// join enters this process as an agent. It takes the place of one that the same program left in the same directory,
// and so finds its subagents and messages again.
func (s *Session) join(ctx context.Context, host Host) (a events.Agent, err error) {
	dir, repo := here()
	w, err := s.ensureWorkspace(host.Workspace)
	switch {
	case err != nil || w.Covers(dir, repo):
	case host.Workspace != "":
		dir = w.Dir
	default: // a person outside any repository may mean the only workspace that runs, but a model gets no such guess
		w, err = s.makeWorkspace("")
	}
	if err != nil {
		return a, err
	}
	if host.Role != "" {
		settings, _ := grid.Settings(s.State, w.Dir)
		role, err := roles.Load(settings, host.Role)
		if err != nil {
			return a, err
		}
		host.Role = role.Name
	}
	_, err = s.Current(ctx) // logs the end of earlier ones
	if err = cmp.Or(err, config.CheckAccess(string(host.Access))); err != nil {
		return a, err
	}
	program := "mcp:" + text.Line(host.Program, 40)
	defer s.Wake()
	err = s.DB.Tx(func(tx store.Querier) error {
		t, err := agents.OutsideTask(tx, w)
		earlier, listErr := events.OfTask(tx, t.ID)
		names, namesErr := agents.PickNames(tx, 1, func(string) bool { return false })
		if err = cmp.Or(err, listErr, namesErr); err != nil {
			return err
		}
		a.Agent = agents.Agent{ID: agents.NewID(), TaskID: t.ID, Name: names[0], Command: program, Configured: true, Access: host.Access, Dir: dir, Role: host.Role}
		for _, old := range earlier {
			alike := old.Command == program && old.Dir == dir && old.Access == host.Access && old.Role == host.Role
			if alike && old.Ending != "" && old.Since > a.Since {
				a = old
			}
		}
		a.Process = proc.Identify(os.Getpid())
		if err := cmp.Or(a.Save(tx), board.Unstake(tx, w.ID, a.ID), events.Append(tx, &a, agents.Report{Kind: agents.KindSpawn})); err != nil {
			return err
		}
		// amux cannot see when it is idle, so it counts as busy and its leases do not run.
		return events.Append(tx, &a, agents.Report{Kind: agents.KindBusy, Detail: "outside amux"})
	})
	return a, err
}
