package events

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"

	"amux/agents"
	"amux/internal/proc"
	"amux/tmuxctl"
)

// Running reports whether the agent's process is there. A raw command may outlive the CLI that it started.
func (a Agent) Running() bool {
	return a.Process.Alive() && (a.Provider == "" || !a.Raw() || a.Reporter == "" || a.Reporter.Alive())
}

// Current lists the agents of the socket's live and lost tasks, having first logged the exit of
// any whose process is gone. So a read is right even with no controller, and needs tmux only after a death.
func (h Hub) Current(ctx context.Context) ([]Agent, error) { return h.CurrentIn(ctx, "") }

// CurrentIn is Current for one workspace, or with no id for all.
func (h Hub) CurrentIn(ctx context.Context, workspaceID string) ([]Agent, error) {
	all, err := openIn(h.DB, h.Socket(), workspaceID)
	var up proc.ID // nearly always, they all have the same server
	unnoticed := func(a Agent) bool {
		if a.Phase == agents.Live && a.Server != up {
			if up = a.Server; !up.Alive() {
				return true
			}
		}
		return a.Ending == "" && !a.Running()
	}
	if err != nil || !slices.ContainsFunc(all, unnoticed) {
		return all, err
	}
	if _, err := h.Sync(ctx); err != nil {
		return nil, err
	}
	return openIn(h.DB, h.Socket(), workspaceID)
}

// Sync brings the store in line with tmux and the process table, and returns the panes.
func (h Hub) Sync(ctx context.Context) ([]tmuxctl.Pane, error) {
	// The store is read first: a task in it had its panes before tmux was asked.
	tasks, err := agents.OpenTasks(h.DB, h.Socket())
	if err != nil {
		return nil, err
	}
	all, err := Open(h.DB, h.Socket())
	if err != nil {
		return nil, err
	}
	all = slices.DeleteFunc(all, func(a Agent) bool { return a.Ending != "" })
	var stopped []Agent
	for _, a := range all {
		if !a.Running() {
			stopped = append(stopped, a)
		}
	}
	panes, err := h.panes(ctx, all)
	if err != nil {
		return nil, err
	}
	var exits []Observed
	for _, a := range stopped {
		if r, ok := exitOf(a, panes); ok {
			exits = append(exits, Observed{a, r})
		}
	}
	if err := h.Correct(exits...); err != nil {
		return nil, err
	}
	for _, t := range tasks {
		if t.Phase != agents.Live || slices.ContainsFunc(panes, func(p tmuxctl.Pane) bool { return p.TaskID == t.ID }) {
			continue
		}
		to := agents.Lost
		if serves(panes, t.Server.PID()) && t.Server.Alive() {
			to = agents.Ended // a person closed its window
		}
		if err := h.Leave(ctx, &t, to); err != nil {
			return nil, err
		}
	}
	return panes, nil
}

// panes lists the panes of the server that these agents were last seen to run on.
func (h Hub) panes(ctx context.Context, all []Agent) ([]tmuxctl.Pane, error) {
	all = slices.DeleteFunc(slices.Clone(all), func(a Agent) bool { return a.Phase != agents.Live })
	if i := slices.IndexFunc(all, Agent.Running); i >= 0 {
		h.Tmux.Expected = all[i].Server
	}
	panes, err := h.Tmux.Panes(ctx)
	if errors.Is(err, tmuxctl.ErrHangsUp) && len(all) > 0 && !slices.ContainsFunc(all, Agent.Running) {
		return nil, nil // it has shut down and waits for a client to leave, and these deaths are due
	}
	return panes, err
}

// TaskEnded is the detail of an agent that was ended with its whole task.
const TaskEnded = "its task was ended"

// Leave moves a task out of the live phase, first logging the end of its agents.
func (h Hub) Leave(ctx context.Context, t *agents.Task, to agents.Phase) error {
	all, err := OfTask(h.DB, t.ID)
	if err != nil {
		return err
	}
	r := agents.Report{Kind: agents.KindExit, Ending: agents.Closed, Detail: TaskEnded}
	if to == agents.Lost {
		r = serverDown
	}
	var exits []Observed
	for _, a := range all {
		if a.Ending == "" && a.Server == t.Server {
			exits = append(exits, Observed{a, r})
		}
	}
	if err := h.Correct(exits...); err != nil {
		return err
	}
	return t.Move(h.DB, to)
}

// Left is the end of an agent from outside.
var Left = agents.Report{Kind: agents.KindExit, Ending: agents.Closed, Detail: "its MCP server stopped"}

var serverDown = agents.Report{Kind: agents.KindExit, Ending: agents.Cut, Detail: "its tmux server went down"}

func serves(panes []tmuxctl.Pane, serverPID int) bool {
	return len(panes) > 0 && panes[0].ServerPID == serverPID
}

// exitOf says how an agent that is not running went. It is false until tmux knows.
func exitOf(a Agent, panes []tmuxctl.Pane) (agents.Report, bool) {
	exit := func(ending agents.Ending, detail string) (agents.Report, bool) {
		return agents.Report{Kind: agents.KindExit, Ending: ending, Detail: detail}, true
	}
	if a.Phase == agents.Outside {
		return Left, true
	}
	if !serves(panes, a.Server.PID()) || !a.Server.Alive() {
		return serverDown, true
	}
	i := slices.IndexFunc(panes, func(p tmuxctl.Pane) bool { return p.ID == a.Pane })
	if i < 0 {
		return exit(agents.Closed, "its pane was closed")
	}
	switch p := panes[i]; {
	case p.Status == "0":
		return exit(agents.Exited, "exit status 0")
	case p.Status != "":
		return exit(agents.Crashed, "exit status "+p.Status)
	case p.Signal != "":
		if n, err := strconv.Atoi(p.Signal); err == nil {
			return exit(agents.Crashed, "killed by signal "+p.Signal+" ("+unix.SignalName(syscall.Signal(n))+")")
		}
		return exit(agents.Crashed, "killed by signal "+p.Signal)
	case p.PID != a.Process.PID():
		return exit(agents.Crashed, "its pane was restarted")
	case a.Provider != "" && a.Reporter != "" && a.Process.Alive() && !a.Reporter.Alive() && !p.Dead:
		return exit(agents.Exited, a.Provider+" exited")
	}
	// tmux can miss a child's exit until the next one, so remind it.
	_ = syscall.Kill(a.Server.PID(), syscall.SIGCHLD)
	return agents.Report{}, false
}

// Fresh is Current for one agent.
func (h Hub) Fresh(ctx context.Context, id string) (Agent, error) {
	a, err := ByID(h.DB, id)
	if err == nil && a != nil && a.Ending == "" && !a.Running() {
		if _, err = h.Sync(ctx); err == nil {
			a, err = ByID(h.DB, id)
		}
	}
	if err != nil {
		return Agent{}, err
	}
	if a == nil {
		return Agent{}, errors.New("the agent is no longer in the store; `amux lsw` lists those that are")
	}
	return *a, nil
}
