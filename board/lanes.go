package board

import (
	"cmp"
	"slices"

	"amux/agents"
	"amux/internal/store"
)

// Lane is a run without its course, and the facts of its card that decide whether to look closer.
type Lane struct {
	Run
	WorkspaceID string `db:"workspace_id"`
	BaseRef     string `db:"base_ref"`
	Escalated   bool   `db:"escalated"`
	Withdrawn   bool   `db:"withdrawn"` // a person has taken the card from its workflow
}

const selectLanes = `SELECT ` + runColumns + `, c.workspace_id, c.escalation != '' AS escalated, c.phase = '' AS withdrawn, coalesce(t.base_ref, '') AS base_ref
	FROM runs r CROSS JOIN cards c ON c.id = r.card_id CROSS JOIN workspaces w ON w.id = c.workspace_id LEFT JOIN tasks t ON t.id = r.task_id WHERE w.socket = ? AND `

// OpenLanes lists the socket's runs that are under way.
func OpenLanes(q store.Querier, socket string) ([]Lane, error) {
	return store.All[Lane](q, selectLanes+`r.step IN ('entering', 'working', 'gated', 'landing', 'parking')`, socket)
}

// ReviewedLanes lists those that have ended, and whose card is still in review.
func ReviewedLanes(q store.Querier, socket string) ([]Lane, error) {
	return store.All[Lane](q, selectLanes+reviewed, socket)
}

const reviewed = `r.step = 'reviewed' AND c.status = 'review' AND c.released AND NOT c.archived AND t.phase != 'cleaned'`

// Conflicted returns the oldest of those in a workspace whose branch no longer merges into its base, or nil.
func Conflicted(q store.Querier, w agents.Workspace) (*Lane, error) {
	return store.One[Lane](q, selectLanes+reviewed+` AND r.forecast LIKE '`+ConflictIn+`%' AND c.workspace_id = ? ORDER BY r.card_id LIMIT 1`, w.Socket, w.ID)
}

// MisfiredLanes lists a workspace's runs that are stopped because their agent could not be started, or kept running.
func MisfiredLanes(q store.Querier, w agents.Workspace) ([]Lane, error) {
	lanes, err := store.All[Lane](q, selectLanes+`r.step IN ('parking', 'stopped') AND c.workspace_id = ? AND c.status = 'blocked' AND c.phase != '' AND NOT c.archived
		AND CAST(r.progress AS TEXT) ->> 'misfired'`, w.Socket, w.ID)
	for i := range lanes {
		lanes[i].Step = Stopped // or it soon will be
	}
	return lanes, err
}

// NeedsController reports whether the socket has an autopilot on, a card under way, or a person to call.
func NeedsController(q store.Querier, socket string) (bool, error) {
	all, err := agents.Workspaces(q, socket)
	lanes, lanesErr := OpenLanes(q, socket)
	calls, callsErr := Unalerted(q, socket)
	autopilot := slices.ContainsFunc(all, func(w agents.Workspace) bool { return w.Jobs > 0 })
	return autopilot || len(lanes) > 0 || len(calls) > 0, cmp.Or(err, lanesErr, callsErr)
}

// Glimpse is what a board shows of a run.
type Glimpse struct {
	CardID   ID `db:"card_id"`
	Step     Step
	Task     string
	Forecast string
}

// Runs returns those of a workspace's cards.
func Runs(q store.Querier, workspaceID string) (map[ID]Glimpse, error) {
	rows, err := store.All[Glimpse](q, `SELECT r.card_id, r.step, r.forecast, coalesce(t.name, '') AS task FROM runs r CROSS JOIN cards c ON c.id = r.card_id
		LEFT JOIN tasks t ON t.id = r.task_id WHERE c.workspace_id = ? AND NOT c.archived`, workspaceID)
	all := make(map[ID]Glimpse, len(rows))
	for _, row := range rows {
		all[row.CardID] = row
	}
	return all, err
}
