package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"amux/agents"
	"amux/events"
	"amux/grid"
	"amux/internal/proc"
	"amux/internal/store"
	"amux/messages"
	"amux/providers"
	"amux/sandbox"
)

// SpawnRequest asks for a grid.
type SpawnRequest struct {
	Workspace, Task string
	NewWorkspace    bool
	Dir             string // absolute; "" takes the workspace's
	Specs           []string
	Rows, Cols      int
	Base            string // "" takes it from the config
	Shared          bool
	Runtime         string
	Placement       agents.Placement
	Prompt          string
	Access          agents.Access // "" takes it from the config
}

// Spawn starts a grid and returns its agents.
var Spawn = Op[SpawnRequest, []events.Agent]{"spawn", spawn}

func spawn(ctx context.Context, s *Session, req SpawnRequest) ([]events.Agent, error) {
	// First, so that a mistake in these is not reported as a missing provider.
	if err := (grid.Spawn{Workspace: req.Workspace, Task: req.Task, Dir: req.Dir}).Check(); err != nil {
		return nil, err
	}
	shape, err := s.shape(&req)
	if err != nil {
		return nil, err
	}
	if req.Prompt != "" {
		if err := messages.CheckBody(req.Prompt); err != nil {
			return nil, fmt.Errorf("--prompt: %w", err)
		}
	}
	if err := s.maySpawn(req, shape); err != nil {
		return nil, err
	}
	if req.Placement, err = sandbox.Settle(ctx, req.Runtime, req.Placement); err != nil {
		return nil, err
	}
	t, err := s.keeper().Spawn(ctx, grid.Spawn{
		Workspace: req.Workspace, Task: req.Task, NewWorkspace: req.NewWorkspace, Dir: req.Dir, Shape: shape, Base: req.Base, Shared: req.Shared,
		Runtime: req.Runtime, Placement: req.Placement,
		Started: func(tx store.Querier, a agents.Agent) error {
			if req.Prompt == "" {
				return nil
			}
			m := messages.New(s.agent, a, req.Prompt)
			return m.Store(tx)
		},
	})
	if t.Phase != agents.Live {
		return nil, err
	}
	s.Wake()
	if t.Runtime == agents.Host {
		s.sayMissing(ctx, shape)
	}
	s.ensureController(ctx, t.Server)
	team, startErr := s.watchStart(ctx, t.ID)
	return team, errors.Join(err, startErr)
}

// sayMissing tells of raw commands that start with a word that the shell does not know, such as a mistyped provider.
func (s *Session) sayMissing(ctx context.Context, shape grid.Shape) {
	seen := map[string]bool{}
	for _, cell := range shape.Cells {
		head, word, _ := providers.Program(cell.Command)
		if !cell.Raw() || head != "" || seen[word] || agents.CheckName("program", word) != nil {
			continue
		}
		seen[word] = true
		if _, err := proc.Find(word); err == nil {
			continue
		}
		if _, err := proc.Run(ctx, proc.Cmd{Name: "/bin/sh", Args: []string{"-c", `command -v "$0"`, word}, Env: s.env}); err != nil {
			s.Say(word + " is not a provider, a profile or a program on PATH, so its pane will fail; `amux doctor` lists the providers")
		}
	}
}

// shape reads the request's specs in the light of the config, and fills in its base.
func (s *Session) shape(req *SpawnRequest) (shape grid.Shape, err error) {
	dir := req.Dir
	if dir == "" {
		if dir, err = grid.Home(s.DB, s.Socket(), req.Workspace); err != nil {
			return shape, err
		}
	}
	settings, err := grid.Settings(s.State, dir)
	if err != nil {
		return shape, err
	}
	if req.Base = cmp.Or(req.Base, settings.BaseBranch); len(req.Specs) == 0 {
		req.Specs = settings.Agents
	}
	if err := grid.Awaited(settings, req.Specs); err != nil {
		return shape, err
	}
	if err := settings.Untrusted(); err != nil {
		s.Say(err.Error())
	}
	if shape, err = grid.NewShape(req.Specs, req.Rows, req.Cols, settings.Config); err != nil {
		return shape, err
	}
	standard := agents.Access(settings.Access)
	if !s.person && !s.agent.Access.Grants(standard) {
		standard = s.agent.Access
	}
	return shape, shape.Grant(settings.Config, req.Access, standard, req.Runtime != agents.Host)
}

func (s *Session) maySpawn(req SpawnRequest, shape grid.Shape) error {
	if s.person {
		return nil
	}
	if slices.ContainsFunc(shape.Cells, grid.Spec.Raw) {
		if err := s.requireFull("starting a raw command"); err != nil {
			return err
		}
	}
	for _, cell := range shape.Cells {
		if !s.agent.Access.Grants(cell.Access) {
			return fmt.Errorf("%s has %s access and cannot start agents with %s; ask for no more than your own", s.agent.Name, s.agent.Access, cell.Access)
		}
	}
	if req.Runtime != agents.Host {
		if err := s.requireFull("--runtime"); err != nil {
			return err
		}
	}
	if req.Shared {
		if err := s.requireFull("--shared, which lets agents edit the user's own checkout,"); err != nil && slices.ContainsFunc(shape.Cells, func(c grid.Spec) bool { return c.Access != agents.ReadOnly }) {
			return err
		}
	}
	if !s.confined || req.Dir == "" {
		return nil
	}
	// git on the host runs a repository's hooks, so a sandbox must not name one that it made itself.
	tasks, err := agents.OpenTasks(s.DB, s.Socket())
	if err == nil && req.Dir != s.agent.Dir && !slices.ContainsFunc(tasks, func(t agents.Task) bool { return t.Dir == req.Dir }) {
		return fmt.Errorf("from a sandbox, agents start only in your own directory or a running workspace's; ask your user to run `amux spw %s -p %s`", req.Workspace, req.Dir)
	}
	return err
}

// startLimit is how long a spawn stays to report start-up dialogs. Both CLIs show theirs within 1 s on an idle machine.
const startLimit = 8 * time.Second

// watchStart waits until each provider of a task is past starting, and tells of those that need a person.
func (s *Session) watchStart(ctx context.Context, taskID string) ([]events.Agent, error) {
	bell, err := s.Bells().Listen(events.TopicChanges)
	if err != nil {
		return nil, err
	}
	defer bell.Close()
	starting := func(a events.Agent) bool { return a.Provider != "" && a.State == agents.Starting && !a.Preparing() }
	for deadline := time.Now().Add(startLimit); ; {
		team, err := events.OfTask(s.DB, taskID)
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(team, starting) && time.Now().Before(deadline) && bell.Wait(ctx, time.Until(deadline)) == nil {
			continue
		}
		for _, a := range team {
			attach := strings.Join([]string{s.command(), "attach", a.Workspace, a.Task}, " ")
			switch {
			case a.State == agents.NeedsInput:
				s.Say(fmt.Sprintf("%s (%s, %s) is waiting for you: %s. amux answers no dialog; run `%s` and answer it in that pane", a.Name, a.Provider, a.Label, a.Detail, attach))
			case a.State == agents.Dead && a.Provider != "":
				s.Say(fmt.Sprintf("%s (%s, %s) ended at once: %s; `%s` shows its output", a.Name, a.Provider, a.Label, a.Detail, attach))
			case a.Preparing():
				s.Say(fmt.Sprintf("%s (%s) starts after its %s; `%s` shows it", a.Name, a.Label, a.Detail, attach))
			case starting(a):
				s.Say(fmt.Sprintf("%s (%s, %s) is still starting, and may yet ask you something, such as to trust the repository; `%s` shows it", a.Name, a.Provider, a.Label, attach))
			}
		}
		return team, nil
	}
}

// command is how a person reaches this socket.
func (s *Session) command() string {
	if s.Tmux.Name() == DefaultSocket {
		return "amux"
	}
	return "amux -L " + s.Tmux.Name()
}
