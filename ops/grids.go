package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"amux/agents"
	"amux/events"
	"amux/grid"
	"amux/tmuxctl"
)

// Restore brings back agents that crashed or went down with their server.
var Restore = Op[grid.Restore, []grid.Restored]{"restore", func(ctx context.Context, s *Session, req grid.Restore) ([]grid.Restored, error) {
	if err := cmp.Or(s.cooperating(s.agent), s.requireFull("restore")); err != nil && !req.DryRun {
		return nil, err
	}
	restored, err := s.keeper().Restore(ctx, req)
	if req.Task == "" && errors.Is(err, grid.ErrNotRunning) {
		if piloted, _ := s.piloted(req.Workspace); len(piloted) > 0 { // it has workflows to take up, and no grid
			restored, err = []grid.Restored{}, nil
		}
	}
	s.Wake()
	if !req.DryRun {
		err = also(err, s.reengage(ctx, req.Workspace))
	}
	_, listErr := s.current(ctx)
	return restored, also(err, listErr)
}}

// also joins two errors, unless the first says it already: a server that cannot be reached fails every step alike.
func also(err, next error) error {
	if err != nil && next != nil && strings.Contains(err.Error(), next.Error()) {
		return err
	}
	return errors.Join(err, next)
}

// Where names a workspace and a task. Either may be empty.
type Where struct{ Workspace, Task string }

// List returns the agents of running and restorable tasks.
var List = Op[Where, []Row]{"list", func(ctx context.Context, s *Session, req Where) ([]Row, error) {
	all, err := s.current(ctx)
	if err == nil && len(all) == 0 { // the store may be newer than the agents
		if err = grid.Adopt(ctx, s.Hub); err == nil {
			all, err = s.current(ctx)
		}
	}
	all = slices.DeleteFunc(all, func(a events.Agent) bool { return !a.In(req.Workspace, "") })
	if err == nil && len(all) == 0 && req.Workspace != "" {
		return nil, grid.NotFound(req.Workspace, "")
	}
	if err != nil {
		return nil, err
	}
	return s.rows(all)
}}

// Attach shows a grid on the caller's terminal. With no workspace it takes the newest.
var Attach = Op[Where, struct{}]{"attach", func(ctx context.Context, s *Session, req Where) (struct{}, error) {
	if _, err := s.current(ctx); err != nil {
		return struct{}{}, err
	}
	tasks, err := agents.OpenTasks(s.DB, s.Socket())
	panes, panesErr := s.Tmux.Panes(ctx)
	if err = errors.Join(err, panesErr); err != nil {
		return struct{}{}, err
	}
	missing := grid.NotFound(req.Workspace, req.Task)
	if req.Workspace == "" {
		missing = errors.New("no workspace is running; start one with `amux spw NAME`")
	}
	for _, t := range slices.Backward(tasks) {
		if !t.Is(req.Workspace, req.Task) {
			continue
		}
		i := slices.IndexFunc(panes, func(p tmuxctl.Pane) bool { return p.TaskID == t.ID })
		switch {
		case i < 0:
			missing = fmt.Errorf("%s is down; bring it back with `amux restore %s`", t, t.Workspace)
		case req.Task == "":
			return struct{}{}, s.Tmux.Attach(ctx, panes[i].Session)
		default:
			return struct{}{}, s.Tmux.Attach(ctx, panes[i].Session+":"+panes[i].Window)
		}
	}
	return struct{}{}, missing
}}
