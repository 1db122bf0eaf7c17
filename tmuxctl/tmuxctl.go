// Package tmuxctl is the only code that talks to tmux. It addresses everything by id.
package tmuxctl

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"amux/internal/proc"
)

// Socket is the path of a tmux server's socket.
type Socket string

// Server is the tmux server on a socket.
type Server struct {
	Socket
	// Note is a file that names the server's process, which tells a server that is down from one that cannot be reached.
	Note string
	// Expected is that process where the caller knows it, in case the note is gone.
	Expected proc.ID
}

// Named is the socket that `tmux -L name` reaches.
func Named(name string) (Socket, error) {
	if name == "" || name == "." || name == ".." || strings.ContainsAny(name, "/,:") {
		return "", fmt.Errorf("%q cannot name a socket: use a plain file name with no slash, comma or colon", name)
	}
	base, err := filepath.EvalSymlinks(cmp.Or(os.Getenv("TMUX_TMPDIR"), "/tmp"))
	if err != nil {
		return "", fmt.Errorf("find tmux's socket directory: %w; create it, or correct TMUX_TMPDIR", err)
	}
	path, err := filepath.Abs(filepath.Join(base, "tmux-"+strconv.Itoa(os.Getuid()), name))
	return Socket(path), err
}

// Here describes the tmux pane that this process runs in. All is zero outside tmux.
func Here() (socket Socket, serverPID int, pane string) {
	fields := strings.Split(os.Getenv("TMUX"), ",")
	if len(fields) > 1 {
		serverPID, _ = strconv.Atoi(fields[1])
	}
	return Socket(fields[0]), serverPID, os.Getenv("TMUX_PANE")
}

// Name is what follows -L.
func (s Socket) Name() string { return filepath.Base(string(s)) }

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

// Background runs a shell command as a child of the server, detached from it.
func (s Server) Background(ctx context.Context, shell string) error {
	var sc script
	sc.add(command("run-shell", "-b", literal("("+shell+") </dev/null >/dev/null 2>&1 &")))
	_, err := s.run(ctx, &sc)
	return err
}
