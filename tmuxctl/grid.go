package tmuxctl

import (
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

	"amux/internal/proc"
)

// Cell is the pane of one agent.
type Cell struct {
	Argv               []string // two words or more, so that no shell runs it
	Agent, Label, Name string
	Record             string // has no white space
	Buffer, Content    string // a buffer left for the pane's process to take
}

// Grid is a window of cells, filled row by row.
type Grid struct {
	Session                string // "" creates one
	Workspace, WorkspaceID string
	Task, TaskID           string
	Dir                    string
	Rows, Cols             int
	Cells                  []Cell

	Config string   // the file that a new server starts with
	Env    []string // and its environment
}

// Open creates the grid, and the server if there is none. It returns the panes in the order of the cells.
func (s Server) Open(ctx context.Context, g Grid) ([]Pane, error) {
	first, err := s.openWindow(ctx, g)
	if err != nil {
		return nil, err
	}
	var sc script
	for i, cell := range g.Cells {
		if i > 0 {
			sc.add(cell.handOver(),
				command(append([]string{"split-window", "-t", first.Window, "-c", literal(g.Dir), "--"}, cell.Argv...)...),
				command("select-layout", "-t", first.Window, "tiled")) // makes room for the next split
		}
		sc.add(cell.mark(first.Window)...)
	}
	sc.add(command("select-layout", "-t", first.Window, gridLayout(g.Rows, g.Cols)))
	sc.add(command("set-option", "-w", "-u", "-t", first.Window, "window-size"), command("select-pane", "-t", first.ID))
	sc.add(command("list-panes", "-t", first.Window, "-F", paneFormat()))
	out, err := s.run(ctx, &sc)
	panes := parsePanes(out)
	if err == nil && len(panes) != len(g.Cells) {
		err = fmt.Errorf("tmux made %d of %d panes", len(panes), len(g.Cells))
	}
	return panes, err
}

// openWindow creates the window with its first pane and tags it in the same step, so that
// whoever cleans up after a killed spawn can find it.
func (s Server) openWindow(ctx context.Context, g Grid) (Pane, error) {
	width, height := gridSize(g.Rows, g.Cols)
	w, h := strconv.Itoa(width), strconv.Itoa(height)
	create, target := []string{"new-window", "-a", "-t", g.Session + ":{end}"}, g.Session+":"
	if g.Session == "" {
		create, target = []string{"new-session", "-d", "-s", g.Workspace, "-x", w, "-y", h}, "="+g.Workspace+":"
	} else {
		create, target = append(create, "-d"), target+"{end}"
	}
	create = append(create, "-n", g.Task, "-c", literal(g.Dir), "-P", "-F", paneFormat(), "--")
	var sc script
	sc.add(g.Cells[0].handOver(),
		command(append(create, g.Cells[0].Argv...)...),
		command("set-option", "-t", target, optionWorkspaceID, g.WorkspaceID),
		command("set-option", "-w", "-t", target, optionTaskID, g.TaskID),
		command("resize-window", "-t", target, "-x", w, "-y", h)) // an attached terminal may be too small to split

	if err := s.makeSocketDir(); err != nil {
		return Pane{}, err
	}
	// A server that is shutting down still accepts a connection, and then drops it.
	const tries, pause = 100, 20 * time.Millisecond
	for try := 1; ; try++ {
		out, err := s.call(ctx, proc.Cmd{
			Args: []string{"-f", g.Config, "start-server", ";", "source-file", "-"},
			Env:  g.Env, Dir: "/", Stdin: strings.NewReader(sc.String()),
		})
		panes := parsePanes(out)
		switch {
		case err == nil && len(panes) == 1:
			return panes[0], nil
		case err != nil && !errors.Is(err, ErrNoServer):
			return Pane{}, err
		case try == tries:
			return Pane{}, fmt.Errorf("the tmux server on %s does not start; run `tmux -L %s new` to see why", s, s.Name())
		}
		time.Sleep(pause)
	}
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

func (c Cell) handOver() string { return command("set-buffer", "-b", c.Buffer, "--", c.Content) }

func (c Cell) mark(target string) []string {
	var commands []string
	for _, option := range [][2]string{
		{"remain-on-exit", "on"}, {"@amux_agent", c.Agent}, {"@amux_label", c.Label}, {"@amux_name", c.Name},
		{optionState, "starting"}, {optionRecord, c.Record},
	} {
		commands = append(commands, command("set-option", "-p", "-t", target, option[0], option[1]))
	}
	return commands
}

// Respawn starts a cell again in its old pane or, if a person has closed that, in a new one in the window.
func (s Server) Respawn(ctx context.Context, pane, window string, cell Cell) (Pane, error) {
	start, target := []string{"respawn-pane", "-k", "-t", pane}, pane
	if pane == "" {
		start, target = []string{"split-window", "-t", window}, window
	}
	var sc script
	sc.add(append([]string{
		cell.handOver(), command(slices.Concat(start, []string{"-c", "/", "--"}, cell.Argv)...),
		command("display-message", "-p", "-t", target, paneFormat()),
	}, cell.mark(target)...)...)
	out, err := s.run(ctx, &sc)
	if panes := parsePanes(out); len(panes) == 1 {
		return panes[0], err
	}
	return Pane{}, errors.Join(errors.New("the pane did not restart"), err)
}

// Close removes panes, and buffers that nobody took. What is gone already is no error.
func (s Server) Close(ctx context.Context, panes, buffers []string) error {
	var sc script
	for _, name := range buffers {
		sc.add(command("set-buffer", "-b", name, "-"), command("delete-buffer", "-b", name))
	}
	for _, id := range panes {
		sc.add(command("kill-pane", "-t", id))
	}
	if _, err := s.run(ctx, &sc); !errors.Is(err, ErrNoServer) {
		return unlessMissing(err)
	}
	return nil
}
