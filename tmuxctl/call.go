package tmuxctl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"amux/internal/lock"
	"amux/internal/proc"
)

const (
	// callLimit stops a frozen server from freezing amux.
	callLimit = 30 * time.Second
	// lastPause ends the waits, about 3 s in all, in which a running server may make its socket again or finish exiting.
	lastPause = time.Second
)

var (
	// ErrNoServer means that the server is down, or has no session.
	ErrNoServer = errors.New("the tmux server is not running; `amux lsw` shows what can be restored")
	// ErrHangsUp means that the server runs and drops every connection.
	ErrHangsUp = errors.New("hangs up on this tmux. If it was told to exit, it waits for a stopped client: resume that, or end the server with kill -9. If not, put the tmux that started it first on PATH")

	// The kinds of ErrNoServer that a running server can cause as well.
	errUnreached, errHungUp = fmt.Errorf("%w", ErrNoServer), fmt.Errorf("%w", ErrNoServer)
)

// silences is what each of these complaints of a client means.
var silences = []struct {
	sign string
	err  error
}{
	{"no server running", errUnreached}, {"(No such file or directory)", errUnreached},
	{"server exited", errHungUp}, {"lost server", errHungUp},
	{"no current target", ErrNoServer}, {"no sessions", ErrNoServer},
}

// request is one run of a tmux client.
type request struct {
	commands []string // or
	script   *script
	starting []string // the arguments that start a server for the script
	env      []string // nil gives it next to none
}

func (s Server) run(ctx context.Context, sc *script) (string, error) {
	return s.call(ctx, request{script: sc})
}

// do runs one short command whose arguments are all amux's own.
func (s Server) do(ctx context.Context, args ...string) (string, error) {
	return s.call(ctx, request{commands: args})
}

// client makes a command into a call of this server.
func (s Socket) client(c proc.Cmd) proc.Cmd {
	c.Name, c.Args = "tmux", append([]string{"-u", "-S", string(s)}, c.Args...)
	if c.Env == nil {
		// A client needs no environment, and sending one to the server is a message per variable.
		c.Env = []string{"LC_ALL=C.UTF-8", "HOME=" + os.Getenv("HOME"), "PATH=" + os.Getenv("PATH")}
	}
	return c
}

// call takes no silence for an answer while the server's process runs.
func (s Server) call(ctx context.Context, r request) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, callLimit, fmt.Errorf("the server on %s does not answer; if it was stopped resume it, or else end it and run `amux restore`", s.Socket))
	defer cancel()
	out, err := s.once(ctx, r)
	if !silent(err) {
		return out, err
	}
	server := s.process()
	if server == "" {
		return out, err
	}
	if errors.Is(err, errUnreached) {
		// Each signal takes the socket away for a moment, so one process sends them.
		release, err := lock.Dir(ctx, filepath.Dir(s.Note))
		if err != nil {
			return "", err
		}
		defer release()
	}
	// Repeating is safe: a server that lives on has run nothing of a call that it did not answer.
	for pause := time.Millisecond; ; pause += pause / 2 {
		if out, err = s.once(ctx, r); !silent(err) || !server.Alive() {
			return out, err
		}
		if pause > lastPause {
			break
		}
		if errors.Is(err, errUnreached) && s.makeDir() == nil {
			_ = syscall.Kill(server.PID(), syscall.SIGUSR1) // it may be gone by now
		}
		time.Sleep(pause)
	}
	if errors.Is(err, errHungUp) {
		return "", fmt.Errorf("the tmux server (process %d) %w", server.PID(), ErrHangsUp)
	}
	if err := s.makeDir(); err != nil {
		return "", fmt.Errorf("reach the tmux server (process %d): %w", server.PID(), err)
	}
	return "", fmt.Errorf("the tmux server (process %d) runs, but has not made its deleted socket %s again; if it was stopped resume it, or else end it and run `amux restore`", server.PID(), s.Socket)
}

func silent(err error) bool { return errors.Is(err, errUnreached) || errors.Is(err, errHungUp) }

// once has the server give its pid first, which shows that it has answered, and that it is the right one.
// That rules out show-buffer, which needs stdout to itself.
func (s Server) once(ctx context.Context, r request) (string, error) {
	who := []string{"display-message", "-p", "#{pid}"}
	c := proc.Cmd{Env: r.env}
	if r.script == nil {
		c.Args = slices.Concat(who, []string{";"}, r.commands)
	} else {
		// Nothing may print before the script is read. If the client dies while output for it is queued,
		// the server frees the script twice and crashes (file_read_done, then server_client_lost).
		c.Args = slices.Concat(r.starting, []string{"source-file", "-"})
		c.Stdin = strings.NewReader(command(who...) + "\n" + r.script.String())
	}
	if r.starting != nil {
		c.Dir = "/" // a server would keep any other in use
	}
	known := s.process()
	out, err := proc.Run(ctx, s.client(c))
	first, out, _ := strings.Cut(out, "\n")
	pid, _ := strconv.Atoi(first)
	if pid > 0 {
		err = cmp.Or(s.recognise(known, pid), err)
	} else if err == nil {
		return "", errHungUp // a server that is shutting down dismisses its clients
	}
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		for _, silence := range silences {
			if strings.Contains(exit.Stderr, silence.sign) && (pid == 0 || !errors.Is(silence.err, errUnreached)) {
				return out, silence.err
			}
		}
	}
	return out, err
}

// unlessDown forgives a command for which there was no server.
func unlessDown(err error) error {
	if errors.Is(err, ErrNoServer) {
		return nil
	}
	return err
}
