package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	goruntime "runtime"
	"strings"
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

// Relayed reports whether the guest reaches the host through a stream that the host must hold open.
func (g Guest) Relayed() bool { return g.Task.Runtime == kubernetes }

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
	if exit, ok := errors.AsType[*proc.ExitError](err); ok {
		exit.Name, exit.Stderr = g.SandboxName, text.Line(complaint.buf.String(), 1000)
	}
	return out.buf.Bytes(), err
}

// Ask runs one of the client's own verbs with a JSON request, and decodes its answer.
func Ask[T any](ctx context.Context, g Guest, verb string, request any) (answer T, err error) {
	data, err := json.Marshal(request)
	if err != nil {
		return answer, err
	}
	if data, err = g.Run(ctx, bytes.NewReader(data), Client, "guest", verb); err == nil {
		err = json.Unmarshal(data, &answer)
	}
	return answer, err
}

// install reads the token and the client from stdin. Its arguments are the host's address, the directory and the branch.
const install = `set -e
command -v git >/dev/null || { echo "the image has no git; use one that has" >&2; exit 1; }
(umask 077; mkdir -p ` + Root + `/bin; IFS= read -r token; echo "$token" >` + TokenFile + `; cat >` + Client + `; chmod 700 ` + Client + `)
echo "$1" >` + AddressFile + `
uname -m
mkdir -p "$2"; cd "$2"
if [ -z "$3" ]; then git config --global --add safe.directory "$2"; exit; fi
git init -q; git config receive.denyCurrentBranch updateInstead; git config receive.shallowUpdate true
[ "$(git symbolic-ref -q HEAD)" = "refs/heads/$3" ] || git switch -q --orphan "$3"`

const hostArch = goruntime.GOARCH

// Provision creates the guest with the client, its token and the agent's branch in it, and fills in g's Sandbox.
func (g *Guest) Provision(ctx context.Context) (err error) {
	// The socket must exist to be mounted. The controller takes it over.
	listener, err := remote.Listen(g.Socket())
	if err != nil {
		return err
	}
	_ = listener.Close()
	if g.SandboxID, err = g.runtime().create(ctx, *g); err != nil {
		return err
	}
	token := g.ID + "." + rand.Text()
	g.RuntimeStatus, g.TokenDigest = Running, digest(token)
	return g.Attached(ctx, func() error {
		branch := g.Branch
		if g.Worktree != "" {
			branch = ""
		}
		arch, err := g.install(ctx, hostArch, token, branch)
		if err == nil && arch != hostArch {
			_, err = g.install(ctx, arch, token, branch)
		}
		if err != nil || g.Worktree != "" {
			return err
		}
		if err := g.push(ctx, "+refs/heads/"+g.Branch); err != nil {
			return err
		}
		return g.copyIncluded(ctx)
	})
}

// install returns the guest's architecture, which is known only afterwards; nearly always it is the host's.
func (g Guest) install(ctx context.Context, arch, token, branch string) (string, error) {
	path, err := clientFor(arch)
	if err != nil {
		return "", err
	}
	client, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer client.Close()
	out, err := g.Run(ctx, io.MultiReader(strings.NewReader(token+"\n"), client), "sh", "-c", install, "sh", g.runtime().address(g), g.Dir, branch)
	if err != nil {
		return "", err
	}
	machine := strings.TrimSpace(string(out))
	if arch = map[string]string{"x86_64": "amd64", "aarch64": "arm64", "arm64": "arm64"}[machine]; arch == "" {
		return "", fmt.Errorf("amux has no client for a %.20q guest; use an x86-64 or Arm64 image", machine)
	}
	return arch, nil
}

// clientFor finds the client for Linux guests of an architecture: beside a built amux, or where `make install` puts it.
func clientFor(arch string) (string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	for _, dir := range []string{".", "../libexec/amux"} {
		path := filepath.Join(filepath.Dir(self), dir, "amux-guest-"+arch)
		if _, missing := os.Stat(path); missing == nil {
			return path, nil
		}
	}
	return "", cmp.Or(err, fmt.Errorf("amux-guest-%s is not beside amux or in ../libexec/amux; run `make install`", arch))
}

func digest(token string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(token))) }

// Bearer is the id of the agent that a token claims to belong to.
func Bearer(token string) string { id, _, _ := strings.Cut(token, "."); return id }

// Holds reports whether a token is the agent's.
func Holds(a agents.Agent, token string) bool {
	return subtle.ConstantTimeCompare([]byte(digest(token)), []byte(a.TokenDigest)) == 1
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
	if err = g.Attached(ctx, f); woken {
		err = errors.Join(err, g.Stop(context.WithoutCancel(ctx)))
	}
	return err
}

// Attached runs f while a command is open in a Docker sandbox, which stops, with its git remote, when none is.
func (g Guest) Attached(ctx context.Context, f func() error) error {
	if g.Task.Runtime != dockerSandbox {
		return f()
	}
	return g.Stream(ctx, []string{"sh", "-c", "echo; cat"}, func(s remote.Stream) error {
		if _, err := s.Read(make([]byte, 1)); err != nil {
			return fmt.Errorf("%s does not start", g.SandboxName)
		}
		return f()
	})
}

// Stream runs argv in the guest for as long as use works with its stdin and stdout.
func (g Guest) Stream(ctx context.Context, argv []string, use func(remote.Stream) error) error {
	c := g.Command(false, argv...)
	return proc.Talk(ctx, c, func(out io.ReadCloser, in io.WriteCloser) error {
		return use(remote.Stream{ReadCloser: out, WriteCloser: in})
	})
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
