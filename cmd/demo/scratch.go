package demo

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"amux/events"
	"amux/grid"
	"amux/internal/proc"
	"amux/tmuxctl"
	"amux/worktree"
)

// agentFile lies in the repository and is read by sh, so it also runs where /tmp allows no programs.
const agentFile = "scripted-agent"

var (
	//go:embed agent.sh
	agentScript string
	//go:embed tmux.conf
	tmuxConfig string
)

// inherited is all that the demo takes from the user's environment, so nothing in it can lead to their amux, tmux or git.
var inherited = []string{
	"PATH", "HOME", "LD_LIBRARY_PATH", "LANG", "LC_ALL", "LC_CTYPE", "TZ", "TERM", "COLORTERM", "TERMINFO", "TERMINFO_DIRS",
}

// scratch is the directory that holds the demo's repository, store, configuration and socket.
type scratch struct {
	dir, program string
	env          []string
	server       tmuxctl.Server
}

func newScratch() (*scratch, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	// A socket's path is limited to about 100 bytes.
	base, err := filepath.EvalSymlinks(os.TempDir())
	if err != nil || len(base) > 40 || !filepath.IsAbs(base) || strings.Contains(base, ",") {
		base = "/tmp"
	}
	dir, err := os.MkdirTemp(base, "amux-demo-")
	if err != nil {
		return nil, fmt.Errorf("make a scratch directory: %w; set TMPDIR to a writable one", err)
	}
	s := &scratch{dir: dir, program: program, server: tmuxctl.Server{Socket: tmuxctl.Socket(filepath.Join(dir, "socket"))}}
	s.env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return !slices.Contains(inherited, name)
	})
	s.env = append(s.env, s.mark(), grid.SocketVariable+"="+string(s.server.Socket), "XDG_STATE_HOME="+s.path("state"), "XDG_CONFIG_HOME="+s.path("config"),
		"GIT_CONFIG_GLOBAL="+s.path("config/git/config"), "GIT_CONFIG_NOSYSTEM=1")
	return s, nil
}

func (s *scratch) path(name string) string { return filepath.Join(s.dir, name) }

// mark is a variable that only this demo's processes have.
func (s *scratch) mark() string { return "AMUX_DEMO=" + s.dir }

// furnish writes the configuration and the repository. With paced, the agents take their time.
func (s *scratch) furnish(ctx context.Context, paced bool) error {
	if paced {
		s.env = append(s.env, fmt.Sprint("AMUX_DEMO_BEAT=", beat.Seconds()))
	}
	for name, content := range map[string]string{
		"config/git/config":         "[user]\nname = amux demo\nemail = demo@example.com\n",
		"config/amux/tmux.conf":     tmuxConfig,
		workspace + "/TODO.md":      "- cart\n- pay\n",
		workspace + "/" + agentFile: agentScript,
	} {
		if err := errors.Join(os.MkdirAll(filepath.Dir(s.path(name)), 0o700), os.WriteFile(s.path(name), []byte(content), 0o600)); err != nil {
			return err
		}
	}
	return worktree.Dir(s.path(workspace)).Init(ctx, s.env, "Open the shop")
}

// amux runs this binary in the scratch repository.
func (s *scratch) amux(ctx context.Context, c proc.Cmd) (string, error) {
	c.Name, c.Dir, c.Env = s.program, s.path(workspace), s.env
	out, err := proc.Run(ctx, c)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Stderr != "" {
		err = errors.New(strings.TrimPrefix(exit.Stderr, "amux: "))
	}
	return out, err
}

func (s *scratch) team(ctx context.Context) (team []events.Agent, err error) {
	out, err := s.amux(ctx, proc.Cmd{Args: []string{"lsw", "--json"}})
	if err == nil {
		err = json.Unmarshal([]byte(out), &team)
	}
	if err == nil && len(team) != 2 {
		err = fmt.Errorf("the demo has %d agents instead of 2", len(team))
	}
	return team, err
}

// agentLog is all that an agent has shown.
func (s *scratch) agentLog(name string) string {
	data, _ := os.ReadFile(s.path(name + ".log"))
	return string(data)
}

// remove ends whatever still runs, wherever the story stopped, and deletes the directory.
func (s *scratch) remove() error {
	return errors.Join(proc.End(nil, []string{s.mark()}), os.RemoveAll(s.dir))
}
