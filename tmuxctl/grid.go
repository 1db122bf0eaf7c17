package tmuxctl

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// Cell is the pane of one agent.
type Cell struct {
	Argv               []string // two words or more, so that no shell runs it
	Agent, Label, Name string
	TaskID             string   // on the pane as well as its window, since a person may move it
	Record             string   // has no white space
	Env                []string // NAME=value, for this pane's first process alone
}

// Grid is a window of cells, filled row by row.
type Grid struct {
	Session                string // "" creates one
	Workspace, WorkspaceID string
	Task, TaskID           string
	Dir                    string
	Rows, Cols             int
	Cells                  []Cell
	Boot                   Boot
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
			sc.add(cell.start("split-window", "-t", first.Window, "-c", literal(g.Dir)),
				command("select-layout", "-t", first.Window, "tiled")) // makes room for the next split
		}
		sc.add(cell.mark(first.Window)...)
	}
	var lengths []int
	for row := range slices.Chunk(g.Cells, g.Cols) {
		lengths = append(lengths, len(row))
	}
	sc.layOut(first.Window, lengths)
	sc.add(command("select-pane", "-t", first.ID))
	sc.add(command("list-panes", "-t", first.Window, "-F", paneFormat()))
	out, err := s.run(ctx, &sc)
	return made(out, len(g.Cells), err)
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
	create = append(create, "-n", g.Task, "-c", literal(g.Dir), "-P", "-F", paneFormat())
	var sc script
	start := []string{g.Cells[0].start(create...)}
	for _, v := range g.Cells[0].Env { // new-session keeps them for later panes
		name, _, _ := strings.Cut(v, "=")
		start = append(start, command("set-environment", "-u", "-t", target, name))
	}
	sc.add(strings.Join(start, " ; "),
		command("set-option", "-t", target, optionWorkspaceID, g.WorkspaceID),
		command("set-option", "-w", "-t", target, optionTaskID, g.TaskID),
		resize(target, g.Rows, g.Cols))

	out, err := s.start(ctx, g.Boot, &sc)
	panes, err := made(out, 1, err)
	if err != nil {
		return Pane{}, err
	}
	return panes[0], nil
}

// start completes a command that makes a pane.
func (c Cell) start(words ...string) string {
	for _, v := range c.Env {
		words = append(words, "-e", v)
	}
	return command(slices.Concat(words, []string{"--"}, c.Argv)...)
}

func (c Cell) mark(target string) []string {
	var commands []string
	for _, option := range [][2]string{
		{"remain-on-exit", "on"}, {"@amux_agent", c.Agent}, {"@amux_label", c.Label}, {"@amux_name", c.Name},
		{optionTaskID, c.TaskID}, {optionState, "starting"}, {optionRecord, c.Record},
	} {
		commands = append(commands, command("set-option", "-p", "-t", target, option[0], option[1]))
	}
	return commands
}

// Respawn starts a cell again in its old pane.
func (s Server) Respawn(ctx context.Context, pane string, cell Cell) (Pane, error) {
	var sc script
	sc.add(append([]string{
		cell.start("respawn-pane", "-k", "-t", pane, "-c", "/"),
		command("display-message", "-p", "-t", pane, paneFormat()),
	}, cell.mark(pane)...)...)
	out, err := s.run(ctx, &sc)
	if panes := parsePanes(out); len(panes) == 1 {
		return panes[0], err
	}
	return Pane{}, errors.Join(errors.New("the pane did not restart; run `amux restore` again"), err)
}

// Disown leaves a session running, as no workspace's and under a name that none can have.
func (s Server) Disown(ctx context.Context, session string) error {
	var sc script
	sc.add(command("set-option", "-u", "-t", session+":", optionWorkspaceID), command("rename-session", "-t", session, "moved+"+strings.TrimPrefix(session, "$")))
	_, err := s.run(ctx, &sc)
	return unlessMissing(unlessDown(err))
}

// Close removes panes. What is gone already is no error.
func (s Server) Close(ctx context.Context, panes []string) error {
	var sc script
	for _, id := range panes {
		sc.add(command("kill-pane", "-t", id))
	}
	_, err := s.run(ctx, &sc)
	return unlessMissing(unlessDown(err))
}
