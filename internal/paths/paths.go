// Package paths says where amux keeps things.
package paths

import (
	"fmt"
	"hash/fnv"
	"os"
	"path/filepath"
)

// State is the state directory.
type State string

// FindState locates the state directory without creating it.
func FindState() (State, error) {
	dir, err := xdg("XDG_STATE_HOME", ".local/state")
	return State(dir), err
}

// ConfigDir locates the user's amux configuration.
func ConfigDir() (string, error) { return xdg("XDG_CONFIG_HOME", ".config") }

func xdg(variable, fallback string) (string, error) {
	if base := os.Getenv(variable); filepath.IsAbs(base) {
		return filepath.Join(base, "amux"), nil
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return "", fmt.Errorf("%w; set HOME or %s", err, variable)
	}
	return filepath.Join(home, fallback, "amux"), nil
}

func (s State) join(parts ...string) string { return filepath.Join(string(s), filepath.Join(parts...)) }

// Store is the database.
func (s State) Store() string { return s.join("context.db") }

// Worktrees holds one directory for each task of a workspace.
func (s State) Worktrees(workspace string) string { return s.join("worktrees", workspace) }

// Agent holds the files that one agent's CLI is launched with.
func (s State) Agent(id string) string { return s.join("agents", id) }

// Channel is the only part of the state directory that a sandboxed agent may write.
func (s State) Channel(id string) string { return s.join("agents", id, "channel") }

// Trust is the mark of a repository's config file that a person has trusted.
func (s State) Trust(digest string) string { return s.join("trust", digest) }

// Logs holds the output of one task's merge checks.
func (s State) Logs(taskID string) string { return s.join("logs", taskID) }

// Skills holds those that a task's workflow gives its agents.
func (s State) Skills(taskID string) string { return s.join("skills", taskID) }

// Shared holds the files that a workflow's phases share between a workspace's cards.
func (s State) Shared(workspaceID, workflow string) string {
	return s.join("shared", workspaceID, workflow)
}

// Socket is the directory of what belongs to one tmux socket while it runs.
type Socket string

// Socket locates the directory for the socket at path.
func (s State) Socket(path string) Socket {
	sum := fnv.New32a()
	sum.Write([]byte(path))
	return Socket(s.join("run", fmt.Sprintf("%s-%08x", filepath.Base(path), sum.Sum32())))
}

// Bin is put first on agents' PATH.
func (s Socket) Bin() string { return filepath.Join(string(s), "bin") }

// Program is a link to the amux binary. Hooks call the link, so the binary can move.
func (s Socket) Program() string { return filepath.Join(s.Bin(), "amux") }

// Bells holds a FIFO for each waiting process.
func (s Socket) Bells() string { return filepath.Join(string(s), "bells") }

// TmuxConfig is the generated configuration that the server starts with.
func (s Socket) TmuxConfig() string { return filepath.Join(string(s), "tmux.conf") }

// Server names the process of the tmux server.
func (s Socket) Server() string { return filepath.Join(string(s), "server") }

// Log is the controller's log.
func (s Socket) Log() string { return filepath.Join(string(s), "controller.log") }

// MergeLock is held by whoever changes a task's integration worktree.
func (s Socket) MergeLock(taskID string) string { return s.Lock("merge." + taskID) }

// Lock is a lock file.
func (s Socket) Lock(name string) string { return filepath.Join(string(s), "locks", name) }
