package rig

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"amux/agents"
	"amux/events"
	"amux/internal/proc"
)

// Sleeper is an agent that only stays alive.
const Sleeper = "sleep 999"

// Is fails the test unless got is want.
func (r *Rig) Is[T comparable](what string, got, want T) {
	r.T.Helper()
	if got != want {
		r.T.Fatalf("%s: got %#v, want %#v", what, got, want)
	}
}

// Says fails the test unless text holds each of the parts.
func (r *Rig) Says(text string, parts ...string) {
	r.T.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.T.Fatalf("want %q in:\n%.3000s", part, text)
		}
	}
}

// Exists reports whether anything is at the path.
func (r *Rig) Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Remove deletes files and directories.
func (r *Rig) Remove(paths ...string) {
	r.T.Helper()
	for _, path := range paths {
		if err := os.RemoveAll(path); err != nil {
			r.T.Fatal(err)
		}
	}
}

// Listed is what lsw shows.
func (r *Rig) Listed() []events.Agent { r.T.Helper(); return r.JSON[[]events.Agent]("lsw") }

// AllReach waits until each agent is in a state.
func (r *Rig) AllReach(team []events.Agent, state agents.State) {
	r.T.Helper()
	for _, a := range team {
		r.Reach(a.Name, state)
	}
}

// Format expands a tmux format for a pane.
func (r *Rig) Format(pane, format string) string {
	r.T.Helper()
	return r.Tmux("display-message", "-p", "-t", pane, format)
}

// ProcessIn waits until a file holds a pid, and names that process.
func (r *Rig) ProcessIn(path string) proc.ID {
	r.T.Helper()
	return r.identify(strings.TrimSpace(r.AwaitFile(path)))
}

// PaneProcess is the first process of a pane.
func (r *Rig) PaneProcess(pane string) proc.ID {
	r.T.Helper()
	return r.identify(r.Format(pane, "#{pane_pid}"))
}

func (r *Rig) identify(number string) proc.ID {
	r.T.Helper()
	pid, _ := strconv.Atoi(number)
	id := proc.Identify(pid)
	if id == "" {
		r.T.Fatalf("process %q is not running", number)
	}
	return id
}

// AwaitFile waits until a file holds whole lines, and returns them.
func (r *Rig) AwaitFile(path string) (content string) {
	r.T.Helper()
	r.Eventually(path+" is written", func() bool { content = r.Read(path); return strings.HasSuffix(content, "\n") })
	return content
}

// Crash ends a process with SIGKILL.
func (r *Rig) Crash(id proc.ID) {
	r.T.Helper()
	if id.Alive() {
		_ = syscall.Kill(id.PID(), syscall.SIGKILL)
	}
	r.Eventually(string(id)+" is gone", func() bool { return !id.Alive() })
}

// Socket is the path of the running tmux server's socket.
func (r *Rig) Socket() string { r.T.Helper(); return r.Tmux("display-message", "-p", "#{socket_path}") }

// ServerProcess is the tmux server's process.
func (r *Rig) ServerProcess() proc.ID {
	r.T.Helper()
	return r.identify(r.Tmux("display-message", "-p", "#{pid}"))
}

// CrashServer ends the tmux server with SIGKILL.
func (r *Rig) CrashServer() { r.T.Helper(); r.Crash(r.ServerProcess()) }

// KillAfter starts amux, and sends it SIGKILL after a while unless it has finished.
func (r *Rig) KillAfter(delay time.Duration, args ...string) {
	r.T.Helper()
	cmd := r.Command("amux", args...)
	if err := cmd.Start(); err != nil {
		r.T.Fatal(err)
	}
	defer time.AfterFunc(delay, func() { _ = cmd.Process.Kill() }).Stop()
	_ = cmd.Wait()
}

// Hook installs a git hook, a shell script, in the repository at Dir and returns its path.
func (r *Rig) Hook(name, script string) string {
	r.T.Helper()
	path := filepath.Join(r.Dir, ".git/hooks", name)
	r.Write(path, "#!/bin/sh\n"+script+"\n")
	return path
}

// SignalInHook runs amux until git reaches a hook in which the shell condition holds, and signals it there.
// It returns amux's stderr and the hook's process.
func (r *Rig) SignalInHook(signal os.Signal, hook, condition string, args ...string) (string, proc.ID) {
	r.T.Helper()
	reached := filepath.Join(r.Root, "hook-reached")
	defer r.Remove(reached, r.Hook(hook, fmt.Sprintf("%s || exit 0\necho $$ > %s\nexec %s", condition, reached, Sleeper)))
	var stderr strings.Builder
	cmd := r.Command("amux", args...)
	cmd.Stderr = &stderr
	if err := cmd.Start(); err != nil {
		r.T.Fatal(err)
	}
	blocked := r.ProcessIn(reached)
	if err := cmd.Process.Signal(signal); err != nil {
		r.T.Fatal(err)
	}
	_ = cmd.Wait()
	return stderr.String(), blocked
}

// Limited runs amux as on a disk where no file can grow past a number of 512-byte blocks.
func (r *Rig) Limited(blocks int, args ...string) Result {
	return r.Exec("", "sh", append([]string{"-c", fmt.Sprintf(`ulimit -f %d && exec amux "$@"`, blocks), "sh"}, args...)...)
}

// Branches lists amux's branches.
func (r *Rig) Branches() []string {
	r.T.Helper()
	return strings.Fields(r.Git("for-each-ref", "--format=%(refname:short)", "refs/heads/amux"))
}

// Worktrees counts the repository's worktrees besides the user's checkout.
func (r *Rig) Worktrees() int {
	r.T.Helper()
	return strings.Count(r.Git("worktree", "list", "--porcelain"), "\nworktree ")
}

// Whole fails the test unless each agent has a complete, unchanged checkout of its branch.
func (r *Rig) Whole(team ...events.Agent) {
	r.T.Helper()
	for _, a := range team {
		r.Is("status of "+a.Worktree, r.In(a.Worktree).Git("status", "--short", "--branch"), "## "+a.Branch)
	}
}

// Bare fails the test if any agent, pane, branch or worktree exists.
func (r *Rig) Bare() {
	r.T.Helper()
	dirs, _ := filepath.Glob(filepath.Join(r.State, "worktrees/*"))
	panes := r.Exec("", "tmux", "-L", "amux-root", "list-panes", "-a").Out
	r.Is("agents, branches, worktrees, directories, panes", fmt.Sprint(r.Listed(), r.Branches(), r.Worktrees(), dirs, panes), "[] [] 0 []")
}
