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
	if _, err := os.Lstat(string(s)); !errors.Is(err, os.ErrNotExist) || !server.Alive() {
		return nil
	}
	_, err := s.insist(ctx, server, ping...)
	return unlessDown(err)
}

// insist repeats a command until it is answered or the server's process has gone, regaining the socket as often as that takes.
// So from here ErrNoServer is a fact.
func (s Server) insist(ctx context.Context, server proc.ID, args ...string) (string, error) {
	if err := s.makeSocketDir(); err != nil {
		return "", fmt.Errorf("reach the tmux server (process %d): %w", server.PID(), err)
	}
	// Each signal takes the socket away for a moment, so one process sends them, and far apart.
	release, err := lock.Dir(ctx, filepath.Dir(string(s)))
	if err != nil {
		return "", err
	}
	defer release()
	// A new socket costs one connection. A server that drops many has shut down, and waits for a client to leave.
	const triesPerSignal, mostHangUps = 25, 10
	hangUps := 0
	for try := range tries {
		switch out, err := s.do(ctx, args...); {
		case errors.Is(err, errHungUp) && server.Alive() && hangUps < mostHangUps:
			hangUps++
		case !errors.Is(err, errUnreached) || !server.Alive():
			return out, err
		case try%triesPerSignal == 0:
			_ = syscall.Kill(server.PID(), syscall.SIGUSR1) // it may be gone by now
		}
		time.Sleep(pause)
	}
	return "", fmt.Errorf("the tmux server (process %d) runs, but its socket %s was deleted; try again, or end that process and run `amux restore`", server.PID(), s)
}

// CatchUp lets the server read what the caller has printed in its pane.
// tmux drops what it has not yet read when it reaps the pane's process.
func (s Server) CatchUp(ctx context.Context) {
	_, _ = s.do(ctx, ping...) // a server that is gone has nothing to show it on
}

// ping needs no session and changes nothing.
var ping = []string{"show-options", "-s", "exit-empty"}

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
