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

	"amux/internal/lock"
	"amux/internal/proc"
)

// Boot is what a new server starts with.
type Boot struct {
	Config string // a file
	Env    []string
	Say    func(string) // gets each of tmux's complaints about the configuration
}

// start runs a script that prints one line, first starting the server if there is none.
func (s Server) start(ctx context.Context, boot Boot, sc *script) (string, error) {
	if err := s.makeDir(); err != nil {
		return "", err
	}
	// A server that is shutting down may drop a connection, or dismiss its client before the script has run.
	for range 100 {
		if out, err := s.tryStart(ctx, boot, sc); err == nil && out != "" || err != nil && !errors.Is(err, ErrNoServer) {
			out, complaints, _ := strings.Cut(out, "\n") // they follow the first script that a server runs
			for line := range strings.Lines(complaints) {
				boot.Say("tmux says of its configuration: " + strings.TrimSpace(line))
			}
			return out, err
		}
		time.Sleep(20 * time.Millisecond)
	}
	return "", fmt.Errorf("the tmux server on %s does not start; run `tmux -L %s new` to see why", s.Socket, s.Name())
}

// tryStart lets tmux start a server only while none is noted, since it would start a second for a deleted socket.
func (s Server) tryStart(ctx context.Context, boot Boot, sc *script) (string, error) {
	r := request{script: sc, env: boot.Env}
	release, err := lock.Exclusive(ctx, s.Note)
	if err != nil {
		return "", err
	}
	defer release()
	if s.process() == "" {
		r.starting = []string{"-f", boot.Config, "start-server", ";"}
	} else {
		release()
	}
	return s.call(ctx, r)
}

// recognise fails if the server that has answered is not the one that was known before, which still runs. It notes the right one.
func (s Server) recognise(known proc.ID, pid int) error {
	answerer := proc.Identify(pid)
	switch stranger := known.PID() != pid && known.Alive(); {
	case stranger && answerer == "":
		return errHungUp // it has left the socket to the right one
	case stranger:
		return fmt.Errorf("a second tmux server (process %d) has taken the socket of amux's own (process %d); end the second with `tmux -L %s kill-server`", pid, known.PID(), s.Name())
	case answerer != "" && s.noted() == "":
		_ = os.WriteFile(s.Note, []byte(answerer), 0o600) // its directory exists only for amux's own servers
	}
	return nil
}

// process is the server that should answer, or "" if none is known to run.
func (s Server) process() proc.ID { return cmp.Or(running(s.Expected), s.noted()) }

func (s Server) noted() proc.ID {
	id, _ := os.ReadFile(s.Note) // there is none before the first start
	return running(proc.ID(id))
}

// running looks at the name too: an id outlasts a reboot, after which another program could have it.
func running(server proc.ID) proc.ID {
	if info, ok := server.Info(); ok && strings.Contains(info.Name, "tmux") {
		return server
	}
	return ""
}

// Regain has a running server make its socket again if that was deleted, as by a cleaner of /tmp.
func (s Server) Regain(ctx context.Context) error {
	if _, err := os.Lstat(string(s.Socket)); !errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return s.Check(ctx)
}

// CatchUp lets the server read what the caller has printed in its pane.
// tmux drops what it has not yet read when it reaps the pane's process.
func (s Server) CatchUp(ctx context.Context) {
	_ = s.Check(ctx) // a server that is gone has nothing to show it on
}

// Check fails if the server runs and cannot be reached.
func (s Server) Check(ctx context.Context) error {
	_, err := s.do(ctx)
	return unlessDown(err)
}

// Hold starts a server that stays up with no session, and gives it a value to keep. It returns the server's pid.
func (s Server) Hold(ctx context.Context, boot Boot, key, value string) (int, error) {
	var sc script
	sc.add(command("set-option", "-s", "exit-empty", "off"), command("set-option", "-s", "@amux_"+key, value), command("display-message", "-p", "#{pid}"))
	out, err := s.start(ctx, boot, &sc)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(out)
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
