package ops

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"amux/agents"
	"amux/board"
	"amux/events"
	"amux/internal/store"
	"amux/internal/text"
	"amux/worktree"
)

// errNoWorkspace means that a person has named no workspace, and the directory has none.
var errNoWorkspace = errors.New("no workspace belongs to this directory; name one with --workspace, or start one with `amux spw NAME` or `amux card add TITLE`")

// here is the caller's checkout and its repository, found without running git.
func here() (top, repo string) {
	dir, _ := os.Getwd()
	checkout := worktree.Dir(worktree.Real(dir)).Top()
	return string(checkout), string(checkout.Repo())
}

// workspace is the one that a command is about: an agent's own, or else the one named, this repository's, or the only one that runs.
func (s *Session) workspace(name string) (w agents.Workspace, err error) {
	if a := s.agent; a != nil && (name == "" || name == a.Workspace || name == ByID(a.WorkspaceID)) {
		return agents.WorkspaceByID(s.DB, a.WorkspaceID)
	} else if !s.person {
		return w, fmt.Errorf("%s works in %s, and cannot reach another workspace's cards or team; leave the workspace out", a.Name, a.Workspace)
	}
	all, err := agents.Workspaces(s.DB, s.Socket())
	if err != nil {
		return w, err
	}
	top, repo := here()
	named := slices.DeleteFunc(all, func(w agents.Workspace) bool { return name != "" && w.Name != name && ByID(w.ID) != name })
	local := slices.DeleteFunc(slices.Clone(named), func(w agents.Workspace) bool { return !w.Covers(top, repo) })
	switch {
	case len(local) > 0:
		return s.likeliest(local, true)
	case name != "" && len(named) == 0:
		return w, fmt.Errorf("workspace %q not found; `amux board` outside a repository lists them", name)
	case name != "" || repo == "":
		return s.likeliest(named, name != "")
	}
	return w, errNoWorkspace
}

// likeliest picks the one that runs. If none does, and any will do, it picks the newest that has cards, or the last to have had news.
func (s *Session) likeliest(all []agents.Workspace, anyOne bool) (w agents.Workspace, err error) {
	if len(all) == 1 && anyOne {
		return all[0], nil
	}
	tasks, err := agents.OpenTasks(s.DB, s.Socket())
	var running []string
	for _, each := range all {
		if each.Jobs > 0 || slices.ContainsFunc(tasks, func(t agents.Task) bool { return t.WorkspaceID == each.ID }) {
			w, running = each, append(running, each.Name)
		}
	}
	switch {
	case err != nil || len(running) == 1:
		return w, err
	case len(running) > 1:
		return w, fmt.Errorf("several workspaces could be meant (%s); say which with --workspace, or as in `amux board WS`", text.List(running))
	case !anyOne:
		return w, errNoWorkspace
	}
	w = all[0]
	var latest store.Time
	for _, each := range all {
		if has, err := board.HasCards(s.DB, each.ID); has || err != nil {
			return each, err
		}
		heard, err := events.LastHeard(s.DB, each.ID)
		if err != nil {
			return each, err
		}
		if heard > latest {
			w, latest = each, heard
		}
	}
	return w, nil
}

// ensureWorkspace is workspace, but gives this repository one if it has none.
func (s *Session) ensureWorkspace(name string) (agents.Workspace, error) {
	w, err := s.workspace(name)
	if newName := err != nil && name != "" && s.person; newName || errors.Is(err, errNoWorkspace) {
		return s.makeWorkspace(name)
	}
	return w, err
}

// makeWorkspace gives this directory a workspace, unless it has that one. With no name it takes the directory's.
func (s *Session) makeWorkspace(name string) (w agents.Workspace, err error) {
	if name != "" {
		if err := agents.CheckName("workspace", name); err != nil {
			return w, err
		}
	}
	top, repo := here()
	created := false
	txErr := s.DB.Tx(func(tx store.Querier) error {
		all, readErr := agents.Workspaces(tx, s.Socket())
		exists := slices.ContainsFunc(all, func(w agents.Workspace) bool { return w.Covers(top, repo) && (name == "" || w.Name == name) })
		if readErr != nil || exists {
			return readErr // another command has just made it
		}
		created = true
		if name == "" {
			name = agents.NameFor(top, all)
		}
		w = agents.Workspace{ID: agents.NewID(), Socket: s.Socket(), Name: name, Dir: top, Repo: repo}
		return w.Save(tx)
	})
	if txErr != nil {
		return w, txErr
	}
	if !created {
		return s.workspace(name)
	}
	s.Say(fmt.Sprintf("made the workspace %s for %s", w.Name, w.Dir))
	return w, nil
}
