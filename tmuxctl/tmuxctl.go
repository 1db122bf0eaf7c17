// Package tmuxctl is the only code that talks to tmux. It addresses everything by id.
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
	"time"

	"amux/internal/proc"
)

// callLimit stops a frozen server from freezing amux.
const callLimit = 30 * time.Second

// ErrNoServer means that no tmux server answers on the socket.
var ErrNoServer = errors.New("the tmux server is not running")

// The kinds of ErrNoServer that a running server can also cause, when it loses its socket or makes a new one.
var errUnreached, errHungUp = fmt.Errorf("%w", ErrNoServer), fmt.Errorf("%w", ErrNoServer)

// silences is what each of these complaints of a client means.
var silences = []struct {
	sign string
	err  error
}{
	{"no server running", errUnreached}, {"(No such file or directory)", errUnreached},
	{"server exited", errHungUp}, {"lost server", errHungUp},
	{"no current target", ErrNoServer}, {"no sessions", ErrNoServer},
}

// Server is a tmux server, named by the path of its socket.
type Server string

// Named is the server that `tmux -L name` reaches.
func Named(name string) (Server, error) {
	if name == "" || name == "." || name == ".." || strings.ContainsAny(name, "/,:") {
		return "", fmt.Errorf("%q cannot name a socket: use a plain file name with no slash, comma or colon", name)
	}
	base, err := filepath.EvalSymlinks(cmp.Or(os.Getenv("TMUX_TMPDIR"), "/tmp"))
	if err != nil {
		return "", fmt.Errorf("find tmux's socket directory: %w; create it or unset TMUX_TMPDIR", err)
	}
	path, err := filepath.Abs(filepath.Join(base, "tmux-"+strconv.Itoa(os.Getuid()), name))
	return Server(path), err
}

// Here describes the tmux pane that this process runs in. All is zero outside tmux.
func Here() (server Server, serverPID int, pane string) {
	fields := strings.Split(os.Getenv("TMUX"), ",")
	if len(fields) > 1 {
		serverPID, _ = strconv.Atoi(fields[1])
	}
	return Server(fields[0]), serverPID, os.Getenv("TMUX_PANE")
}

// Name is what follows -L.
func (s Server) Name() string { return filepath.Base(string(s)) }

// script is a list of commands in tmux's configuration syntax. Sent on stdin it has no length
// limit, where a command line ends at 16 KB. A failing command skips only the rest of its line.
type script struct{ strings.Builder }

// add starts a new line with commands that run back to back.
func (sc *script) add(commands ...string) {
	sc.WriteString(strings.Join(commands, " ; ") + "\n")
}

// command quotes every word, so none can end the command or expand a variable.
func command(words ...string) string {
	var out strings.Builder
	for _, word := range words {
		out.WriteString(` "`)
		for _, c := range []byte(word) {
			switch {
			case c == '"', c == '\\', c == '$', c == '~':
				out.Write([]byte{'\\', c})
			case c < ' ', c == 0x7f, c == 0xff:
				fmt.Fprintf(&out, `\%03o`, c)
			default:
				out.WriteByte(c)
			}
		}
		out.WriteByte('"')
	}
	return out.String()
}

// when runs commands only if a format holds for the pane, with nothing in between.
func when(pane, format string, commands ...string) string {
	return command("if-shell", "-F", "-t", pane, format) + " {" + strings.Join(commands, " ; ") + " }"
}

// literal protects text in an argument that tmux expands as a format.
func literal(s string) string { return strings.ReplaceAll(s, "#", "#{a:35}") }

func (s Server) run(ctx context.Context, sc *script) (string, error) {
	return s.call(ctx, proc.Cmd{Args: []string{"source-file", "-"}, Stdin: strings.NewReader(sc.String())})
}

// do runs one short command whose arguments are all amux's own.
func (s Server) do(ctx context.Context, args ...string) (string, error) {
	return s.call(ctx, proc.Cmd{Args: args})
}

// client makes a command into a call of this server.
func (s Server) client(c proc.Cmd) proc.Cmd {
	c.Name, c.Args = "tmux", append([]string{"-u", "-S", string(s)}, c.Args...)
	if c.Env == nil {
		// A client needs no environment, and sending one to the server is a message per variable.
		c.Env = []string{"LC_ALL=C.UTF-8", "HOME=" + os.Getenv("HOME"), "PATH=" + os.Getenv("PATH")}
	}
	return c
}

func (s Server) call(ctx context.Context, c proc.Cmd) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, callLimit, fmt.Errorf("the server on %s does not answer; if it was stopped resume it, or else end it and run `amux restore`", s))
	defer cancel()
	out, err := proc.Run(ctx, s.client(c))
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		for _, silence := range silences {
			if strings.Contains(exit.Stderr, silence.sign) {
				return out, silence.err
			}
		}
	}
	return out, err
}

// Background runs a shell command as a child of the server, detached from it.
func (s Server) Background(ctx context.Context, shell string) error {
	var sc script
	sc.add(command("run-shell", "-b", literal("("+shell+") </dev/null >/dev/null 2>&1 &")))
	_, err := s.run(ctx, &sc)
	return err
}
