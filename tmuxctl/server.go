package tmuxctl

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"amux/internal/lock"
	"amux/internal/proc"
)

// How often, and how far apart, a server is called that is about to answer.
const tries, pause = 100, 20 * time.Millisecond

// start runs a script that prints something, first starting the server, with that configuration and environment, if there is none.
func (s Server) start(ctx context.Context, config string, env []string, sc *script) (string, error) {
	if err := s.makeSocketDir(); err != nil {
		return "", err
	}
	// A server that is shutting down still accepts a connection, and then drops it.
	for range tries {
		out, err := s.call(ctx, proc.Cmd{
			Args: []string{"-f", config, "start-server", ";", "source-file", "-"},
			Env:  env, Dir: "/", Stdin: strings.NewReader(sc.String()),
		})
		if err == nil && out != "" || err != nil && !errors.Is(err, ErrNoServer) {
			return out, err
		}
		time.Sleep(pause)
	}
	return "", fmt.Errorf("the tmux server on %s does not start; run `tmux -L %s new` to see why", s, s.Name())
}

// Regain has a running server make its socket again if that was deleted, as by a cleaner of /tmp.
func (s Server) Regain(ctx context.Context, server proc.ID) error {
	lost := func() bool {
		_, err := os.Lstat(string(s))
		return errors.Is(err, os.ErrNotExist) && server.Alive()
	}
	if !lost() {
		return nil
	}
	if err := s.makeSocketDir(); err != nil {
		return fmt.Errorf("reach the tmux server (process %d): %w", server.PID(), err)
	}
	// A second signal would take the new socket away for a moment.
	release, err := lock.Dir(ctx, filepath.Dir(string(s)))
	if err != nil {
		return err
	}
	defer release()
	if !lost() {
		return nil
	}
	_ = syscall.Kill(server.PID(), syscall.SIGUSR1) // it may be gone by now
	for range tries {
		if err := s.ping(ctx); !errors.Is(err, ErrNoServer) || !server.Alive() {
			return unlessDown(err)
		}
		time.Sleep(pause)
	}
	return fmt.Errorf("the tmux server (process %d) runs, but its socket %s was deleted; try again, or end that process and run `amux restore`", server.PID(), s)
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

// unlessDown forgives a command for which there was no server.
func unlessDown(err error) error {
	if errors.Is(err, ErrNoServer) {
		return nil
	}
	return err
}

// Hold starts a server that stays up with no session, and gives it a value to keep. It returns the server's pid.
func (s Server) Hold(ctx context.Context, config string, env []string, key, value string) (int, error) {
	var sc script
	sc.add(command("set-option", "-s", "exit-empty", "off"), command("set-option", "-s", "@amux_"+key, value), command("display-message", "-p", "#{pid}"))
	out, err := s.start(ctx, config, env, &sc)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(strings.TrimSpace(out))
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

// makeSocketDir does what tmux does for -L: a directory that others can enter would expose every pane.
func (s Server) makeSocketDir() error {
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
