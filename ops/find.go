package ops

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"amux/agents"
	"amux/events"
)

// find resolves a pane id, a name, or a label in the caller's task.
func (s *Session) find(ctx context.Context, ref string) (events.Agent, error) {
	var matches []events.Agent
	var err error
	switch label := strings.TrimPrefix(ref, "@"); {
	case strings.HasPrefix(ref, "%"):
		var a *events.Agent
		if a, err = inPane(ctx, s.Hub, ref); a != nil {
			matches = append(matches, *a)
		}
	case !strings.Contains(label, "-"): // every name has one, and lsw prints labels without their @
		matches, err = events.Open(s.DB, s.Socket())
		matches = slices.DeleteFunc(matches, func(a events.Agent) bool {
			return !strings.EqualFold(a.Label, label) || s.agent != nil && a.TaskID != s.agent.TaskID || a.Phase != agents.Live || !a.Server.Alive()
		})
	default:
		// A name is free again once its task is cleaned, so the newest holder is meant.
		matches, err = events.ByName(s.DB, s.Socket(), label)
		matches = matches[max(0, len(matches)-1):]
	}
	if s.inGuest() {
		matches = slices.DeleteFunc(matches, func(a events.Agent) bool { return a.TaskID != s.agent.TaskID })
	}
	switch {
	case err != nil:
		return events.Agent{}, err
	case len(matches) == 0 && s.inGuest():
		return events.Agent{}, fmt.Errorf("agent %.80q not found in your task, which is all that a guest reaches; `amux ctx` lists it", ref)
	case len(matches) == 0:
		return events.Agent{}, fmt.Errorf("agent %.80q not found; `amux lsw` lists the names, labels and panes", ref)
	case len(matches) == 1:
		return matches[0], nil
	}
	var lines []string
	for _, a := range matches {
		lines = append(lines, fmt.Sprintf("  %s in %s/%s", a.Address(), a.Workspace, a.Task))
	}
	return events.Agent{}, fmt.Errorf("%s is ambiguous; use a name or a pane:\n%s", ref, strings.Join(lines, "\n"))
}

// speaker is the agent that a command speaks as: the one that --pane names, or else the caller's own, which may be nil.
func (s *Session) speaker(ctx context.Context, pane string) (*events.Agent, error) {
	if pane == "" {
		return s.agent, nil
	}
	if s.inGuest() {
		return nil, errNamesCaller
	}
	a, err := s.find(ctx, pane)
	if err != nil {
		return nil, err
	}
	if !s.person && a.ID != s.agent.ID {
		return nil, errors.New("only a person may speak as another agent; leave out --pane")
	}
	return &a, nil
}

// current lists the socket's agents, and makes sure that they have a controller.
func (s *Session) current(ctx context.Context) ([]events.Agent, error) {
	all, err := s.Current(ctx)
	if i := slices.IndexFunc(all, func(a events.Agent) bool { return a.Phase == agents.Live }); i >= 0 {
		s.ensureController(ctx, all[i].Server)
	}
	return all, err
}
