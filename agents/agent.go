package agents

import (
	"fmt"
	"path"
	"strings"

	"amux/internal/proc"
	"amux/internal/store"
	"amux/internal/text"
)

// Agent is one running CLI. Its ID lasts; its pane is only an address.
type Agent struct {
	ID       string  `db:"id" json:"id"`
	Name     string  `db:"name" json:"name"`
	Pane     string  `db:"pane" json:"pane"`
	Label    string  `db:"label" json:"label"`
	Command  string  `db:"command" json:"agent"`     // a provider's name, or a shell command
	Provider string  `db:"provider" json:"provider"` // "" if amux does not know the program
	Model    string  `db:"model" json:"model"`
	Effort   string  `db:"effort" json:"effort"`
	Access   Access  `db:"access" json:"access"`
	Port     int     `db:"port" json:"port"` // the first of its own
	Dir      string  `db:"dir" json:"dir"`
	Branch   string  `db:"branch" json:"branch"`
	Worktree string  `db:"worktree" json:"worktree"`
	Process  proc.ID `db:"process" json:"-"` // the pane's first process
	// Configured means that Command names a provider from the config, or a launch-only one.
	Configured bool   `db:"configured" json:"configured"`
	TaskID     string `db:"task_id" json:"-"`
	Standing
	Sandbox

	// These are read from its task.
	Workspace   string  `db:"workspace" json:"workspace"`
	Task        string  `db:"task" json:"task"`
	Runtime     string  `db:"runtime" json:"runtime"`
	WorkspaceID string  `db:"workspace_id" json:"-"`
	Socket      string  `db:"socket" json:"-"`
	Server      proc.ID `db:"server" json:"-"`
	Phase       Phase   `db:"phase" json:"-"`
}

// Columns and Tables are the parts of a query that fills an Agent.
const (
	Columns = `a.*, t.workspace, t.name AS task, t.runtime, t.workspace_id, t.socket, t.server, t.phase`
	Tables  = `agents a JOIN tasks t ON t.id = a.task_id`
)

// CleanedIDs is a query for the agents that can never run again.
const CleanedIDs = `SELECT a.id FROM ` + Tables + ` WHERE t.phase = 'cleaned'`

// IDVariable is set in each agent's environment, where it also marks the agent's children.
const IDVariable = "AMUX_AGENT_ID"

// Raw reports whether the agent was given as a shell command.
func (a Agent) Raw() bool { return a.Command != a.Provider && !a.Configured }

// OwnsBranch reports whether the agent has a branch that was made for it, and does not work beside another agent or in a checkout.
func (a Agent) OwnsBranch() bool { return a.Branch != "" && path.Base(a.Branch) == a.Name }

// HomeTask is where the agent's subagents go: its own task or, if it is from outside, one of its own name.
func (a Agent) HomeTask() string {
	if a.Phase == Outside {
		return a.Name
	}
	return a.Task
}

// In reports whether the agent's task has these names. An empty one matches any.
func (a Agent) In(workspace, task string) bool {
	return Task{Workspace: a.Workspace, Name: a.Task}.Is(workspace, task)
}

// Spec is the agent as -a would name it, on one short line.
func (a Agent) Spec() string {
	s := text.Line(a.Command, 24)
	if a.Model != "" {
		s += "@" + a.Model
	}
	if a.Effort != "" {
		s += "/" + a.Effort
	}
	return text.Show(s)
}

// Address names the agent in every way that a command accepts.
func (a Agent) Address() string {
	if a.Phase == Outside {
		return a.Name
	}
	return strings.TrimSpace(fmt.Sprintf("%s @%s %s", a.Name, a.Label, a.Pane))
}

// Save inserts the agent, or updates where it runs.
func (a Agent) Save(q store.Querier) error {
	_, err := q.NamedExec(`INSERT INTO agents (id, task_id, name, label, pane, process, provider, command, configured, model, effort, access, port, dir, branch, worktree, sandbox_name, sandbox_id, runtime_status, token_digest,
		parent_id, parent, sponsor, depth, role, guarded)
		VALUES (:id, :task_id, :name, :label, :pane, :process, :provider, :command, :configured, :model, :effort, :access, :port, :dir, :branch, :worktree, :sandbox_name, :sandbox_id, :runtime_status, :token_digest,
		:parent_id, :parent, :sponsor, :depth, :role, :guarded)
		ON CONFLICT DO UPDATE SET pane = :pane, process = :process, sandbox_id = :sandbox_id, runtime_status = :runtime_status, token_digest = :token_digest, presence = ''`, a)
	return err
}

// unseated holds for an agent that is being added to a running task, or was when its maker was killed.
const unseated = `(t.phase != 'spawning' AND NOT EXISTS (SELECT 1 FROM status WHERE agent_id = a.id))`

// Unseated lists a task's agents that have never started.
func Unseated(q store.Querier, taskID string) ([]Agent, error) {
	return store.All[Agent](q, `SELECT `+Columns+` FROM `+Tables+` WHERE t.id = ? AND `+unseated, taskID)
}

// Forget deletes an agent that never started.
func (a Agent) Forget(q store.Querier) error {
	_, err := q.Exec(`DELETE FROM agents WHERE id = ?`, a.ID)
	return err
}

// Unseat records that the agent has no pane any more, since tmux gives ids out again.
func (a Agent) Unseat(q store.Querier) error {
	_, err := q.Exec(`UPDATE agents SET pane = '' WHERE id = ?`, a.ID)
	return err
}

// OfTask lists a task's agents, oldest first.
func OfTask(q store.Querier, taskID string) ([]Agent, error) {
	return store.All[Agent](q, `SELECT `+Columns+` FROM `+Tables+` WHERE t.id = ? AND NOT `+unseated+` ORDER BY a.rowid`, taskID)
}

// Access is how much an agent may do without asking.
type Access string

// The levels of access.
const (
	ReadOnly Access = "read-only"
	Edit     Access = "edit"
	Full     Access = "full"
	Inherit  Access = "inherit" // whatever the user's own settings say
)

// Grants reports whether an agent with access a may start one with access b.
// amux cannot see what Inherit amounts to, so it counts as little to give and much to get.
func (a Access) Grants(b Access) bool {
	return a == Full || a == b || b == ReadOnly || a == Inherit && b == Edit
}
