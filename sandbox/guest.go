package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"amux/agents"
	"amux/internal/paths"
	"amux/internal/proc"
	"amux/internal/remote"
	"amux/internal/text"
)

// Guest is one agent's sandbox, container or pod.
type Guest struct {
	agents.Agent
	Task  agents.Task
	State paths.State
}

func (g Guest) runtime() runtime { return runtimes()[g.Task.Runtime] }

// Name gives an agent its guest's name, and says where its work will be.
func Name(t agents.Task, a *agents.Agent) {
	a.SandboxName = "amux-" + a.Name + "-" + a.ID[:6]
	switch t.Runtime {
	case appleContainer:
	case dockerSandbox:
		a.Worktree, a.Dir = "", mainCheckout(t)
	default:
		a.Worktree, a.Dir = "", cloneDir
	}
}

// Socket is where the host listens for this guest.
func (g Guest) Socket() string { return filepath.Join(g.State.Channel(g.ID), socketName) }

// Status asks the runtime whether the guest is Running, Stopped or Removed.
func (g Guest) Status(ctx context.Context) (string, error) { return g.runtime().status(ctx, g) }

// Command runs argv in the guest.
func (g Guest) Command(terminal bool, argv ...string) proc.Cmd {
	line := g.runtime().exec(g, terminal, argv...)
	return proc.Cmd{Name: line[0], Args: line[1:], Dir: "/"}
}

// A guest may answer anything, so each answer is limited in time and size.
const (
	answerTime = 5 * time.Minute
	answerSize = 16 << 20
)

type capped struct{ buf bytes.Buffer }

func (c *capped) Write(p []byte) (int, error) {
	if c.buf.Len()+len(p) > answerSize {
		return 0, errors.New("the guest's answer is too long")
	}
	return c.buf.Write(p)
}

// Run runs argv in the guest and returns what it prints.
func (g Guest) Run(ctx context.Context, stdin io.Reader, argv ...string) ([]byte, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, answerTime, errors.New("the guest does not answer"))
	defer cancel()
	var out, complaint capped
	c := g.Command(false, argv...)
	c.Stdin, c.Stdout, c.Stderr = stdin, &out, &complaint
	_, err := proc.Run(ctx, c)
	return out.buf.Bytes(), g.explain(err, &complaint)
}

// explain puts what a failed command said in place of an error that comes of its failure, such as a broken pipe.
func (g Guest) explain(err error, complaint *capped) error {
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		return &proc.ExitError{Name: g.SandboxName, Code: exit.Code, Stderr: cmp.Or(text.Line(complaint.buf.String(), 1000), exit.Stderr)}
	}
	if errors.Is(err, io.EOF) {
		return errors.New("the connection to the guest was cut; try again")
	}
	return err
}

// Ask runs one of the client's own verbs with a JSON request, and decodes its answer.
func (g Guest) Ask[T any](ctx context.Context, verb string, request any) (answer T, err error) {
	data, err := json.Marshal(request)
	if err != nil {
		return answer, err
	}
	if data, err = g.Run(ctx, bytes.NewReader(data), Client, "guest", verb); err == nil {
		err = json.Unmarshal(data, &answer)
	}
	return answer, err
}

// ErrGone means that the runtime no longer has the guest.
var ErrGone = errors.New("its guest is gone")

// Wake starts a stopped guest, and reports whether it was.
func (g Guest) Wake(ctx context.Context) (bool, error) {
	status, err := g.Status(ctx)
	switch {
	case err != nil:
		return false, err
	case status == Removed:
		return false, ErrGone
	case status == Stopped:
		return true, g.runtime().start(ctx, g)
	}
	return false, nil
}

// Visit runs f with the guest up, and leaves it as it found it.
func (g Guest) Visit(ctx context.Context, f func() error) error {
	woken, err := g.Wake(ctx)
	if err != nil {
		return err
	}
	if err = g.attached(ctx, f); woken {
		err = errors.Join(err, g.Stop(context.WithoutCancel(ctx)))
	}
	return err
}

// attached runs f while a command is open in a Docker sandbox, which stops, with its git remote, when none is.
func (g Guest) attached(ctx context.Context, f func() error) error {
	if g.Task.Runtime != dockerSandbox {
		return f()
	}
	return g.stream(ctx, []string{"sh", "-c", "echo; cat"}, func(s remote.Stream) error {
		if _, err := s.Read(make([]byte, 1)); err != nil {
			return fmt.Errorf("%s does not start", g.SandboxName)
		}
		return f()
	})
}

// stream runs argv in the guest for as long as use works with its stdin and stdout.
func (g Guest) stream(ctx context.Context, argv []string, use func(remote.Stream) error) error {
	var complaint capped
	c := g.Command(false, argv...)
	c.Stderr = &complaint
	return g.explain(proc.Talk(ctx, c, func(out io.ReadCloser, in io.WriteCloser) error {
		return use(remote.Stream{ReadCloser: out, WriteCloser: in})
	}), &complaint)
}

// Stop stops the guest and keeps its files.
func (g Guest) Stop(ctx context.Context) error { return g.runtime().stop(ctx, g) }

// Remove deletes the guest, if there is one.
func (g Guest) Remove(ctx context.Context) error {
	if status, err := g.Status(ctx); err != nil || status == Removed {
		return err
	}
	return g.runtime().remove(ctx, g)
}
