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

// byID starts an address that amux has resolved already. No name or argument holds it.
const byID = "\x00"

// ByID is the address of exactly one agent or workspace, whose name another may have too.
func ByID(id string) string {
	if id == "" {
		return ""
	}
	return byID + id
}

// find resolves a pane id, a name, or a label in the caller's task.
func (s *Session) find(ctx context.Context, ref string) (events.Agent, error) {
	matches, err := s.matching(ctx, ref)
	matches = slices.DeleteFunc(matches, func(a events.Agent) bool { return !s.reaches(a) })
	switch {
	case err != nil:
		return events.Agent{}, err
	case len(matches) == 0 && s.inGuest():
		return events.Agent{}, fmt.Errorf("agent %.80q not found in your task, which is all that a guest reaches; `amux ctx` lists it", ref)
	case len(matches) == 0 && s.bounded:
		return events.Agent{}, fmt.Errorf("agent %.80q not found in your workspace; your context lists it", ref)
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

func (s *Session) matching(ctx context.Context, ref string) (matches []events.Agent, err error) {
	var one *events.Agent
	name := strings.TrimPrefix(ref, "@")
	switch _, _, label := agents.ParseLabel(name); {
	case strings.HasPrefix(ref, byID):
		one, err = events.ByID(s.DB, ref[len(byID):])
	case strings.HasPrefix(ref, "%"):
		one, err = inPane(ctx, s.Hub, ref)
	case label: // lsw prints them without their @
		matches, err = events.Open(s.DB, s.Socket())
		return slices.DeleteFunc(matches, func(a events.Agent) bool {
			elsewhere := s.agent != nil && a.TaskID != s.agent.TaskID
			return !strings.EqualFold(a.Label, name) || elsewhere || !hasPlace(a)
		}), err
	default:
		// A name can be given again, and in each workspace. The caller's own comes first, then the living, then the newest.
		matches, err = events.ByName(s.DB, s.Socket(), name)
		matches = prefer(matches, func(a events.Agent) bool { return s.agent != nil && a.WorkspaceID == s.agent.WorkspaceID })
		matches = prefer(matches, func(a events.Agent) bool { return a.Ending == "" })
		if len(matches) > 0 && matches[0].Ending != "" {
			matches = matches[len(matches)-1:]
		}
	}
	if one != nil {
		matches = append(matches, *one)
	}
	return matches, err
}

// hasPlace reports whether an agent, living or dead, has a place in a running grid.
func hasPlace(a events.Agent) bool { return a.Phase == agents.Live && !a.Dismissed && a.Server.Alive() }

// prefer keeps the agents for which a test holds, or all if it holds for none.
func prefer(all []events.Agent, test func(events.Agent) bool) []events.Agent {
	if !slices.ContainsFunc(all, test) {
		return all
	}
	return slices.DeleteFunc(all, func(a events.Agent) bool { return !test(a) })
}

// reaches reports whether the caller may address an agent.
func (s *Session) reaches(a events.Agent) bool {
	switch {
	case a.Socket != s.Socket():
		return false
	case s.inGuest():
		return a.TaskID == s.agent.TaskID
	case s.bounded && a.WorkspaceID != s.agent.WorkspaceID:
		own, _ := agents.Descends(s.DB, a.ID, s.agent.ID)
		parent, _ := agents.Descends(s.DB, s.agent.ID, a.ID)
		return own || parent
	}
	return true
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
func (s *Session) current(ctx context.Context) ([]events.Agent, error) { return s.currentIn(ctx, "") }

func (s *Session) currentIn(ctx context.Context, workspaceID string) ([]events.Agent, error) {
	all, err := s.CurrentIn(ctx, workspaceID)
	if i := slices.IndexFunc(all, func(a events.Agent) bool { return a.Phase == agents.Live }); i >= 0 {
		s.ensureController(ctx, all[i].Server)
	}
	return all, err
}
