package tmuxctl

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"amux/internal/proc"
)

// Pane is what tmux knows of a pane at one moment.
type Pane struct {
	ID, Window, Session string
	ServerPID, PID      int
	TTY                 string
	Dead                bool
	Floating            bool   // above the layout, as tmux allows from 3.7
	Status, Signal      string // how a dead pane's process ended, once tmux has reaped it
	CursorX, CursorY    int
	Activity            int // when its window last had output, in Unix seconds
	CursorShown         bool
	WorkspaceID, TaskID string
	State               string // @amux_state
	Typed               string // see Server.Type
	Title               string
	Screen              string // with colours; only for panes asked for
}

type field struct {
	format string
	set    func(string)
}

// fields pairs each format with its destination, so the query and its parser cannot drift.
func (p *Pane) fields() []field {
	text := func(dst *string) func(string) { return func(v string) { *dst = v } }
	number := func(dst *int) func(string) { return func(v string) { *dst, _ = strconv.Atoi(v) } }
	flag := func(dst *bool) func(string) { return func(v string) { *dst = v == "1" } }
	return []field{
		{"pane_id", text(&p.ID)}, {"window_id", text(&p.Window)}, {"session_id", text(&p.Session)},
		{"pid", number(&p.ServerPID)}, {"pane_pid", number(&p.PID)}, {"pane_tty", text(&p.TTY)},
		{"pane_dead", flag(&p.Dead)}, {"pane_dead_status", text(&p.Status)}, {"pane_dead_signal", text(&p.Signal)},
		{"cursor_x", number(&p.CursorX)}, {"cursor_y", number(&p.CursorY)}, {"cursor_flag", flag(&p.CursorShown)},
		{optionWorkspaceID, text(&p.WorkspaceID)}, {optionTaskID, text(&p.TaskID)},
		{optionState, text(&p.State)}, {optionTyped, text(&p.Typed)},
		{"pane_floating_flag", flag(&p.Floating)}, {"window_activity", number(&p.Activity)}, {"pane_title", text(&p.Title)},
	}
}

// fieldMark is in no title, and is the one control character that tmux 3.4 and 3.5 print as it is.
const fieldMark = "\t"

func paneFormat() string {
	var formats []string
	for _, f := range new(Pane).fields() {
		formats = append(formats, "#{"+f.format+"}")
	}
	return strings.Join(formats, fieldMark)
}

// parsePanes reads a line of fields for each pane.
func parsePanes(out string) []Pane { return parseRecords(out, "\n") }

// parseRecords reads records of one line of fields and, optionally, a screen.
func parseRecords(out, recordMark string) []Pane {
	panes := slices.Grow([]Pane(nil), strings.Count(out, recordMark))
	var p Pane // each record sets all of it
	fields := p.fields()
	for record := range strings.SplitSeq(out, recordMark) {
		line, screen, _ := strings.Cut(record, "\n")
		values := strings.SplitN(line, fieldMark, len(fields))
		if len(values) != len(fields) || values[0] == "" {
			continue
		}
		for i, f := range fields {
			f.set(values[i])
		}
		p.Screen = screen
		panes = append(panes, p)
	}
	return panes
}

// Panes lists every pane of the server, in grid order. Without a server there are none.
func (s Server) Panes(ctx context.Context) ([]Pane, error) {
	out, err := s.do(ctx, "list-panes", "-a", "-F", paneFormat())
	return distinct(parsePanes(out)), unlessDown(err)
}

// distinct lists a pane once, in amux's session, where tmux lists it in each session that shows its window.
func distinct(panes []Pane) []Pane {
	kept, places := panes[:0], make(map[string]int, len(panes))
	for _, p := range panes {
		if i, seen := places[p.ID]; !seen {
			places[p.ID], kept = len(kept), append(kept, p)
		} else if kept[i].WorkspaceID == "" {
			kept[i] = p
		}
	}
	return kept
}

// Look describes panes together with their screens, in one call. Missing panes are left out.
func (s Server) Look(ctx context.Context, ids ...string) (map[string]Pane, error) {
	seen := make(map[string]Pane, len(ids))
	if len(ids) == 0 {
		return seen, nil
	}
	var sc script
	recordMark := fmt.Sprintf("<%x>", rand.Uint64()) // no screen can hold it
	format := recordMark + paneFormat()
	for _, id := range ids {
		sc.add(command("display-message", "-p", "-t", id, format), command("capture-pane", "-p", "-e", "-t", id))
	}
	out, err := s.run(ctx, &sc)
	for _, p := range parseRecords(out, recordMark) {
		seen[p.ID] = p
	}
	return seen, unlessMissing(err)
}

// unlessMissing forgives a command whose target has closed meanwhile.
func unlessMissing(err error) error {
	if err != nil && (strings.Contains(err.Error(), "can't find") || strings.Contains(err.Error(), "no such")) {
		return nil
	}
	return err
}

// The options that amux keeps on sessions, windows and panes.
const (
	optionWorkspaceID = "@amux_workspace_id"
	optionTaskID      = "@amux_task_id"
	optionState       = "@amux_state"
	optionTyped       = "@amux_typed"
	optionRecord      = "@amux_record"
)

// Stamp is a state to show on a pane.
type Stamp struct{ Pane, State string }

// Stamp shows states on their panes and signals each pane's wait-for channel, amux-%N.
func (s Server) Stamp(stamps ...Stamp) error {
	// Every hook that changes a state pays for this call, and arguments are a round trip cheaper than a script.
	const perCall = 100
	for len(stamps) > 0 {
		var args []string
		n := min(perCall, len(stamps))
		for _, st := range stamps[:n] {
			args = append(args, "set-option", "-q", "-p", "-t", st.Pane, optionState, st.State, ";", "wait-for", "-S", "amux-"+st.Pane, ";")
		}
		if err := proc.Quiet(s.client(proc.Cmd{Args: args[:len(args)-1]}), callLimit); err != nil {
			return err
		}
		stamps = stamps[n:]
	}
	return nil
}

// Record is what a pane was told about its agent at launch.
type Record struct {
	ServerPID, PID int
	Pane, Data     string
}

// Records returns the record of every agent's pane.
func (s Server) Records(ctx context.Context) ([]Record, error) {
	out, err := s.do(ctx, "list-panes", "-a", "-F", "#{pid} #{pane_pid} #{pane_id} #{"+optionRecord+"}")
	return parseLaunches(out), unlessDown(err)
}

func parseLaunches(out string) (records []Record) {
	for line := range strings.Lines(out) {
		if f := strings.Fields(line); len(f) == 4 {
			server, _ := strconv.Atoi(f[0])
			pid, _ := strconv.Atoi(f[1])
			records = append(records, Record{ServerPID: server, PID: pid, Pane: f[2], Data: f[3]})
		}
	}
	return records
}
