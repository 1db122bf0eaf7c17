package tmuxctl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"amux/internal/proc"
)

// start runs a script, first starting the server, with that configuration and environment, if there is none.
// It returns what the script prints, and the server's process.
func (s Server) start(ctx context.Context, config string, env []string, sc *script) (string, proc.ID, error) {
	if err := s.makeDir(); err != nil {
		return "", "", err
	}
	const pidMark = "\tserver process "
	sc.add(command("display-message", "-p", pidMark+"#{pid}"))
	// A server that is shutting down still accepts a connection, and then drops it.
	for range 100 {
		args := []string{"source-file", "-"}
		if s.process() == "" { // or a deleted socket would get a second server
			args = append([]string{"-f", config, "start-server", ";"}, args...)
		}
		out, err := s.call(ctx, proc.Cmd{Args: args, Env: env, Dir: "/"}, sc)
		out, number, answered := strings.Cut(out, pidMark)
		if err == nil && answered || err != nil && !errors.Is(err, ErrNoServer) {
			pid, _ := strconv.Atoi(strings.TrimSpace(number))
			server := proc.Identify(pid)
			return out, server, cmp.Or(err, s.Remember(server))
		}
		time.Sleep(20 * time.Millisecond)
	}
	return "", "", fmt.Errorf("the tmux server on %s does not start; run `tmux -L %s new` to see why", s.Socket, s.Name())
}

// Remember notes the server's process, unless one that still runs is noted.
func (s Server) Remember(server proc.ID) error {
	if server == "" || s.process() != "" {
		return nil
	}
	return os.WriteFile(s.Note, []byte(server), 0o600)
}

// process is the noted server if it still runs, or "".
func (s Server) process() proc.ID {
	noted, _ := os.ReadFile(s.Note) // there is none before the first start
	// The note outlasts a reboot, after which another program could have the same id.
	if info, ok := proc.ID(noted).Info(); ok && strings.Contains(info.Name, "tmux") {
		return info.ID()
	}
	return ""
}

// Regain has a running server make its socket again if that was deleted, as by a cleaner of /tmp. Any call does that too.
func (s Server) Regain(ctx context.Context) error {
	if _, err := os.Lstat(string(s.Socket)); !errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return unlessDown(s.ping(ctx))
}

// CatchUp lets the server read what the caller has printed in its pane.
// tmux drops what it has not yet read when it reaps the pane's process.
func (s Server) CatchUp(ctx context.Context) {
	_ = s.ping(ctx) // a server that is gone has nothing to show it on
}

func (s Server) ping(ctx context.Context) error {
	_, err := s.do(ctx, "show-options", "-s", "exit-empty")
	return err
}

// Hold starts a server that stays up with no session, and gives it a value to keep. It returns the server's process.
func (s Server) Hold(ctx context.Context, config string, env []string, key, value string) (proc.ID, error) {
	var sc script
	sc.add(command("set-option", "-s", "exit-empty", "off"), command("set-option", "-s", "@amux_"+key, value))
	_, server, err := s.start(ctx, config, env, &sc)
	return server, err
}

// Held returns a value that Hold gave the server, or "".
func (s Server) Held(ctx context.Context, key string) (string, error) {
	out, err := s.do(ctx, "show-options", "-sqv", "@amux_"+key)
	return strings.TrimSpace(out), err
}

// StayUp says whether the server outlives its last session.
func (s Server) StayUp(ctx context.Context, stay bool) error {
	_, err := s.do(ctx, "set-option", "-s", "exit-empty", map[bool]string{true: "off", false: "on"}[stay])
	return unlessDown(err)
}

// makeDir does what tmux does for -L: a directory that others can enter would expose every pane.
func (s Socket) makeDir() error {
	dir := filepath.Dir(string(s))
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return err
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); !ok || !info.IsDir() || int(owner.Uid) != os.Getuid() || info.Mode()&0o007 != 0 {
		return fmt.Errorf("the socket directory %s is not private to you; fix its owner and mode, or set TMUX_TMPDIR", dir)
	}
	return nil
}
