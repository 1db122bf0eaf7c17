package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"amux/agents"
	"amux/internal/remote"
)

// sbx is Docker Sandboxes. Its commands follow its documentation, and have been run only against a stand-in.
type sbx struct{}

// mainCheckout is what sbx clones, since it refuses a linked worktree.
func mainCheckout(t agents.Task) string { return filepath.Dir(t.Repo) }

func (s sbx) create(ctx context.Context, g Guest) (string, error) {
	p, kind, checkout := g.Task.Placement, "shell", mainCheckout(g.Task)
	// The guest can read all of that directory.
	if filepath.Base(g.Task.Repo) != ".git" {
		return "", fmt.Errorf("sbx clones only an ordinary checkout, and %s has none; use a clone of it", g.Task.Repo)
	}
	if state, _ := filepath.EvalSymlinks(string(g.State)); strings.HasPrefix(state, checkout+"/") {
		return "", fmt.Errorf("sbx would show the guest amux's store, which lies in %s; set XDG_STATE_HOME to a place outside it", checkout)
	}
	if name := cmp.Or(g.Provider, g.Agent.Command); !g.Raw() && slices.Contains([]string{"claude", "codex", "gemini", "opencode", "copilot", "cursor"}, name) {
		kind = name
	}
	argv := []string{"sbx", "create", "--clone", "--name", g.SandboxName, "--cpus", cpus(g), "--memory", fmt.Sprintf("%dm", p.Memory)}
	if p.Image != "" {
		argv = append(argv, "-t", p.Image)
	}
	if err := do(ctx, append(argv, kind, checkout)...); err != nil {
		return "", err
	}
	found, err := s.find(ctx, g)
	return found.ID, err
}

type sbxEntry struct{ Name, ID string }

func (sbx) find(ctx context.Context, g Guest) (sbxEntry, error) {
	out, err := run(ctx, "sbx", "ls", "--json")
	if err != nil {
		return sbxEntry{}, err
	}
	// An answer with no list must not pass for an empty one: the guest would count as gone.
	var answer struct{ Sandboxes json.RawMessage }
	var list []sbxEntry
	if err := cmp.Or(json.Unmarshal([]byte(out), &answer), json.Unmarshal(answer.Sandboxes, &list)); err != nil {
		return sbxEntry{}, fmt.Errorf("read `sbx ls --json`: %w; try `sbx daemon restart`", err)
	}
	for _, entry := range list {
		if entry.Name == g.SandboxName {
			return entry, nil
		}
	}
	return sbxEntry{}, nil
}

func (sbx) exec(g Guest, terminal bool, argv ...string) []string {
	if terminal {
		return slices.Concat([]string{"sbx", "exec", "-i", "-t", g.SandboxName}, argv)
	}
	return slices.Concat([]string{"sbx", "exec", "-i", g.SandboxName}, argv)
}

// status never says stopped: a VM stops whenever nothing is attached, and exec starts it again.
func (s sbx) status(ctx context.Context, g Guest) (string, error) {
	found, err := s.find(ctx, g)
	if found.Name == "" && err == nil {
		return Removed, nil
	}
	return Running, err
}

func (sbx) start(context.Context, Guest) error      { return nil }
func (sbx) stop(ctx context.Context, g Guest) error { return do(ctx, "sbx", "stop", g.SandboxName) }
func (sbx) remove(ctx context.Context, g Guest) error {
	return do(ctx, "sbx", "rm", "-f", g.SandboxName)
}

func (sbx) address(g Guest) string {
	return fmt.Sprintf("http://host.docker.internal:%d", g.Task.Placement.Port)
}

// Loopback is where the host listens for guests that have no socket.
func Loopback(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }

func (sbx) check(ctx context.Context, p agents.Placement) []Check {
	all := []Check{probe(ctx, "sbx", "with Docker Sandboxes installed, run `sbx login`", "sbx", "version")}
	if all[0].Problem != "" {
		return all
	}
	if all = append(all, probe(ctx, "policy", "run `sbx policy init balanced`", "sbx", "policy", "ls")); all[1].Problem == "" {
		all[1].Found = "set"
		// The proxy renames the host before it applies the rules. The exit code of a denial is not documented.
		rule := Check{Name: "network rule", Found: fmt.Sprintf("localhost:%d", p.Port)}
		if out, err := run(ctx, "sbx", "policy", "check", "network", rule.Found); err != nil || strings.Contains(strings.ToLower(out), "denied") {
			rule.Problem = "guests may not reach amux; run `sbx policy allow network " + rule.Found + "`"
		}
		all = append(all, rule)
	}
	port := Check{Name: "port", Found: Loopback(p.Port)}
	if err := remote.Usable(ctx, port.Found); err != nil {
		port.Problem = err.Error() + "; pick another with --context-port"
	}
	return append(all, port)
}
