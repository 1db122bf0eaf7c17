package sandbox

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"amux/agents"
	"amux/worktree"
)

// apple is Apple's container. Its commands follow its documentation, and have been run only against a stand-in.
type apple struct{}

const appleSocket = "/run/amux.sock"

// create mounts the worktree, and of the repository only what a commit writes; its hooks and config are read-only.
func (apple) create(ctx context.Context, g Guest) (string, error) {
	p, repo := g.Task.Placement, g.Task.Repo
	admin, err := worktree.Dir(g.Worktree).AdminDir(ctx) // safe to ask: the guest has not run yet
	if err != nil {
		return "", err
	}
	if strings.Contains(repo+g.Worktree+g.Socket(), ":") {
		return "", fmt.Errorf("container cannot mount a path that holds a colon; move the repository %s, or set XDG_STATE_HOME", repo)
	}
	argv := []string{
		"container", "run", "--detach", "--name", g.SandboxName, "--cpus", cpus(g), "--memory", fmt.Sprintf("%dM", p.Memory),
		"-v", g.Socket() + ":" + appleSocket, "-v", repo + ":" + repo + ":ro",
	}
	for _, dir := range append(worktree.Repo(repo).Writable(), filepath.Clean(admin), g.Worktree) {
		argv = append(argv, "-v", dir+":"+dir)
	}
	return g.SandboxName, do(ctx, slices.Concat(argv, []string{"--entrypoint", idle[0], image(p)}, idle[1:])...)
}

func (apple) exec(g Guest, terminal bool, argv ...string) []string {
	flags := "-i"
	if terminal {
		flags = "-it"
	}
	return slices.Concat([]string{"container", "exec", flags, g.SandboxName}, argv)
}

func (apple) status(ctx context.Context, g Guest) (string, error) {
	out, err := run(ctx, "container", "list", "--all", "--format", "json")
	if err != nil {
		return "", err
	}
	var list []struct {
		ID            string
		Configuration struct{ ID string }
		Status        json.RawMessage // a state, or an object that holds one
	}
	if err := json.Unmarshal([]byte(out), &list); err != nil {
		return "", fmt.Errorf("read `container list`: %w", err)
	}
	for _, item := range list {
		if item.ID == g.SandboxName || item.Configuration.ID == g.SandboxName {
			var status struct{ State string }
			if json.Unmarshal(item.Status, &status.State) != nil {
				err = json.Unmarshal(item.Status, &status)
			}
			if status.State == Running {
				return Running, err
			}
			return Stopped, err
		}
	}
	return Removed, nil
}

func (apple) start(ctx context.Context, g Guest) error {
	return do(ctx, "container", "start", g.SandboxName)
}
func (apple) stop(ctx context.Context, g Guest) error {
	return do(ctx, "container", "stop", g.SandboxName)
}

func (apple) remove(ctx context.Context, g Guest) error {
	return do(ctx, "container", "rm", "-f", g.SandboxName)
}

func (apple) address(Guest) string { return appleSocket }

func (apple) check(ctx context.Context, _ agents.Placement) []Check {
	return []Check{probe(ctx, "container", "install Apple's container, then run `container system start --enable-kernel-install`",
		"container", "system", "status", "--format", "json")}
}
