package grid

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"amux/agents"
	"amux/sandbox"
	"amux/tmuxctl"
	"amux/worktree"
)

// ErrNotRunning means that a task has no grid to add to.
var ErrNotRunning = errors.New("it is not running")

// Add starts more agents in a task, all or none, on branches from its integration branch.
// With wake, a task that has no window gets one again.
func (k Keeper) Add(ctx context.Context, workspace, task string, crew Crew, wake bool) (agents.Task, error) {
	site, err := k.enter(ctx, workspace, task, false)
	if err != nil {
		return agents.Task{}, err
	}
	defer site.release()
	t, err := Latest(k.DB, k.Socket(), workspace, task)
	present := windowOf(t, site.panes)
	switch {
	case err != nil:
		return t, err
	case t.Phase == agents.Lost && !wake:
		return t, fmt.Errorf("%s is down; bring it back with `amux restore %s %s`", t, workspace, task)
	case t.Phase == agents.Cleaned, t.Phase == agents.Ended && !wake:
		return t, fmt.Errorf("%s: %w; start it again with `amux spg %s %s`, or `amux spw %[3]s` if it was the last", t, ErrNotRunning, workspace, task)
	case len(present)+len(crew.Cells) > MaxPanes:
		return t, fmt.Errorf("a grid holds at most %d agents; start the rest with `amux spg`", MaxPanes)
	}
	old, err := agents.OfTask(k.DB, t.ID)
	if err != nil {
		return t, err
	}
	if err := checkRuntime(ctx, t, crew.Cells); err != nil {
		return t, err
	}
	var start string
	if t.Branch != "" && slices.ContainsFunc(crew.Cells, Spec.ownsBranch) {
		if start, err = worktree.Dir(t.Dir).Resolve(ctx, "refs/heads/"+t.Branch); err != nil {
			return t, err
		}
	}
	if t.Phase != agents.Live {
		for _, a := range old {
			if err := a.Unseat(k.DB); err != nil {
				return t, err
			}
		}
	}
	ctx = sandbox.Wary(ctx, t)
	team, err := k.reserve(ctx, &t, crew, freeLabels(t, old, len(crew.Cells)))
	if err == nil {
		err = k.build(ctx, &t, team, crew, start, func(ctx context.Context) ([]tmuxctl.Pane, error) {
			if len(present) == 0 {
				return k.openWindow(ctx, t, team, site.session)
			}
			return k.Tmux.Split(ctx, present[0], len(present), k.cells(t, team))
		})
	}
	if err != nil {
		_, undoErr := k.undoAdd(context.WithoutCancel(ctx), t)
		return t, errors.Join(fmt.Errorf("%w; no agent was added", err), undoErr)
	}
	return t, k.arrange(ctx, t)
}

// freeLabels finds n empty places in a task's grid, which grows by a column or a row to stay near a square.
func freeLabels(t agents.Task, team []agents.Agent, n int) (labels []string) {
	used := map[string]bool{}
	for _, a := range team {
		used[a.Label] = used[a.Label] || !a.Dismissed
	}
	for rows, cols := t.Rows, t.Cols; ; {
		for i := range rows * cols {
			if label := agents.Label(i/cols, i%cols); !used[label] {
				used[label] = true
				labels = append(labels, label)
				if len(labels) == n {
					return labels
				}
			}
		}
		if cols <= rows {
			cols++
		} else {
			rows++
		}
	}
}

// arrange lays a task's window out by its agents' labels. Panes that a person has added get the last row.
func (k Keeper) arrange(ctx context.Context, t agents.Task) error {
	team, err := agents.OfTask(k.DB, t.ID)
	panes, panesErr := k.Tmux.Panes(ctx)
	panes = slices.DeleteFunc(windowOf(t, panes), func(p tmuxctl.Pane) bool { return p.Floating })
	if err = cmp.Or(err, panesErr); err != nil || len(panes) == 0 {
		return err
	}
	var order []string
	places := map[string][]int{}
	for _, p := range panes {
		order = append(order, p.ID)
		places[p.ID] = []int{MaxPanes, 0}
	}
	for _, a := range team {
		if row, col, _ := agents.ParseLabel(a.Label); places[a.Pane] != nil {
			places[a.Pane] = []int{row, col}
		}
	}
	var rows [][]string
	for _, id := range slices.SortedStableFunc(slices.Values(order), func(a, b string) int { return slices.Compare(places[a], places[b]) }) {
		if last := len(rows) - 1; last >= 0 && places[rows[last][0]][0] == places[id][0] {
			rows[last] = append(rows[last], id)
		} else {
			rows = append(rows, []string{id})
		}
	}
	return k.Tmux.Arrange(ctx, panes[0].Window, order, rows)
}
