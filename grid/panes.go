package grid

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"

	"amux/agents"
	"amux/events"
	"amux/internal/lock"
	"amux/internal/paths"
	"amux/internal/text"
	"amux/tmuxctl"
)

// closeGate holds back the task's launchers until the returned function is called, or this process dies.
func (k Keeper) closeGate(ctx context.Context, t agents.Task) (lock.Release, error) {
	if err := Link(k.Run(), true); err != nil {
		return nil, err
	}
	return lock.Exclusive(ctx, gate(k.Hub, t.ID))
}

// gate is removed only when its task ends: a launcher that found a new file would not wait.
func gate(h events.Hub, taskID string) string { return h.Run().Lock("gate." + taskID) }

// boot writes the configuration that a new server would need.
func (k Keeper) boot() (tmuxctl.Boot, error) {
	boot := tmuxctl.Boot{Config: k.Run().TmuxConfig(), Env: k.CleanEnv(), Say: k.Say}
	configDir, err := paths.ConfigDir()
	if err != nil {
		return boot, err
	}
	config := []byte(tmuxctl.Config(filepath.Join(configDir, "tmux.conf")))
	if old, _ := os.ReadFile(boot.Config); string(old) == string(config) {
		return boot, nil
	}
	return boot, renameio.WriteFile(boot.Config, config, 0o600)
}

func (k Keeper) openWindow(ctx context.Context, t agents.Task, team []agents.Agent, session string) ([]tmuxctl.Pane, error) {
	boot, err := k.boot()
	if err != nil {
		return nil, err
	}
	g := tmuxctl.Grid{
		Session: session, Workspace: t.Workspace, WorkspaceID: t.WorkspaceID, Task: t.Name, TaskID: t.ID,
		Dir: t.Dir, Rows: t.Rows, Cols: t.Cols, Boot: boot,
	}
	g.Cells = k.cells(t, team)
	if len(team) != t.Rows*t.Cols {
		g.Rows, g.Cols = tmuxctl.Side(len(team)), tmuxctl.Side(len(team))
	}
	panes, err := k.Tmux.Open(ctx, g)
	if err != nil {
		return nil, fmt.Errorf("open the window of %s: %w", t, err)
	}
	return panes, nil
}

func (k Keeper) cells(t agents.Task, team []agents.Agent) (cells []tmuxctl.Cell) {
	env := k.CleanEnv()
	for _, a := range team {
		cells = append(cells, k.cell(t, a, env))
	}
	return cells
}

func (k Keeper) cell(t agents.Task, a agents.Agent, env []string) tmuxctl.Cell {
	data, _ := json.Marshal(record{t, a, a.ParentID, a.Sponsor, a.Depth}) // plain fields always encode
	return tmuxctl.Cell{
		Argv:  []string{k.Run().Program(), "launch", string(k.State), k.Socket(), t.ID, a.ID},
		Agent: text.Line(a.Command, 200), Label: a.Label, Name: a.Name, TaskID: t.ID, Record: base64.StdEncoding.EncodeToString(data),
		// The environment holds keys, so it goes through the server's memory and never touches a disk.
		Env: packEnv(env),
	}
}

// closePanes removes the panes that belong to the team or match also.
func (k Keeper) closePanes(ctx context.Context, team []agents.Agent, panes []tmuxctl.Pane, also func(tmuxctl.Pane) bool) error {
	var ids []string
	for _, p := range panes {
		if also(p) || slices.ContainsFunc(team, func(a agents.Agent) bool { return a.Pane == p.ID && a.Server.PID() == p.ServerPID && a.Server.Alive() }) {
			ids = append(ids, p.ID)
		}
	}
	if len(ids) == 0 {
		return nil
	}
	return k.Tmux.Close(ctx, ids)
}
