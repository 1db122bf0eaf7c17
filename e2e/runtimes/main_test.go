//go:build runtimes

// Package runtimes is the one conformance suite of all runtimes. `make test-runtimes` runs it.
package runtimes

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"amux/agents"
	"amux/e2e/rig"
	"amux/events"
	"amux/internal/proc"
)

var image = os.Getenv("AMUX_TEST_IMAGE")

func TestMain(m *testing.M) {
	// The script sets both, so the machine's own Podman and cluster are never used.
	if image == "" || !strings.Contains(os.Getenv("KUBECONFIG"), "/amux-runtimes.") {
		fmt.Fprintln(os.Stderr, "run this through scripts/with-runtimes.sh, as `make test-runtimes` does")
		os.Exit(1)
	}
	rig.Main(m)
}

// kind is a runtime under test.
type kind struct {
	name    string
	label   string // says so if the program is not the real one
	program string // what amux runs
	runs    string // what that is, if something else
	list    string // the arguments that list its guests
	running string // those that list the running ones
	mounted bool   // the work is in a host worktree
}

var (
	podman     = kind{name: "podman", label: "podman", program: "podman", list: "ps --all", running: "ps"}
	kubernetes = kind{name: "kubernetes", label: "kubernetes", program: "kubectl", list: "get pods"}
	sbx        = kind{name: "docker-sandbox", label: "docker-sandbox-stand-in", program: "sbx", list: "ls -q"}
	kinds      = []kind{
		podman,
		{name: "docker", label: "docker-shim-on-podman", program: "docker", runs: "podman", list: "ps --all", running: "ps"},
		kubernetes,
		sbx,
		{name: "apple-container", label: "apple-container-stand-in", program: "container", list: "list --all --quiet", running: "list --quiet", mounted: true},
	}
)

// build adds the guests' client and the stand-ins to the rig's programs.
var build = sync.OnceValue(func() error {
	for _, args := range [][]string{
		{filepath.Join(rig.Bin, "amux-guest-"+runtime.GOARCH), "-trimpath", "-ldflags=-s -w", "amux/cmd/amux"},
		{rig.Bin + "/", "amux/e2e/standin/sbx", "amux/e2e/standin/container"},
	} {
		c := proc.Cmd{Name: "go", Args: append([]string{"build", "-o"}, args...), Env: append(os.Environ(), "CGO_ENABLED=0")}
		if _, err := proc.Run(context.Background(), c); err != nil {
			return err
		}
	}
	return nil
})

// host is the machine of a user who has set up one runtime.
type host struct {
	*rig.Rig
	kind
	real  string   // the runtime's program, which the tests run past the wrapper
	flags []string // that choose the runtime
	port  int
}

// each runs a test on a new machine for every runtime.
func each(t *testing.T, test func(*host)) {
	t.Parallel()
	for _, k := range kinds {
		t.Run(k.label, func(t *testing.T) {
			t.Parallel()
			test(setUp(rig.New(t), k))
		})
	}
}

var ports atomic.Int32

// setUp puts a wrapper around the runtime's program, which logs amux's calls and first runs the file "fault", if there is one.
func setUp(r *rig.Rig, k kind) *host {
	r.T.Helper()
	if err := build(); err != nil {
		r.T.Fatal(err)
	}
	program := filepath.Join(rig.Bin, k.program)
	if !r.Exists(program) {
		var err error
		if program, err = exec.LookPath(cmp.Or(k.runs, k.program)); err != nil {
			r.T.Fatal(err)
		}
	}
	r.Write(filepath.Join(r.Root, "bin", k.program), fmt.Sprintf(
		"#!/bin/sh\nprintf '%%s\\n' \"$*\" >>%[1]s/calls\n[ ! -e %[1]s/fault ] || . %[1]s/fault\nexec %s \"$@\"\n", r.Root, program))
	r.Env = append(r.Env, "PATH="+r.Root+"/bin:"+rig.Bin+":"+os.Getenv("PATH"), "AMUX_TEST_IMAGE="+image, "KUBECONFIG="+os.Getenv("KUBECONFIG"))
	h := &host{Rig: r, kind: k, real: program, flags: []string{"--runtime", k.name}}
	if k == sbx {
		h.port = 20000 + int(ports.Add(1))
		h.flags = append(h.flags, fmt.Sprint("--context-port=", h.port))
		h.runtime("policy init balanced")
		h.runtime(fmt.Sprint("policy allow network localhost:", h.port))
	}
	r.T.Cleanup(h.end)
	return h
}

func (h *host) end() {
	if h.T.Failed() {
		for pane := range strings.FieldsSeq(h.Exec("", "tmux", "-L", "amux-root", "list-panes", "-a", "-F", "#D").Out) {
			h.T.Logf("pane %s:\n%s", pane, strings.TrimSpace(h.Screen(pane)))
		}
		h.T.Log(h.Try("lsw").Out + h.Try("event", "tail", "-n", "8").Out)
	}
	h.Exec("", "tmux", "-L", "amux-root", "kill-server")
	remove := "rm -f "
	if h.kind == kubernetes {
		remove = "delete pod --wait=false "
	}
	for _, name := range h.guests(h.list) {
		h.runtime(remove + name)
	}
}

// runtime runs the runtime's own program, which must succeed.
func (h *host) runtime(args string) string {
	h.T.Helper()
	res := h.Exec("", h.real, strings.Fields(args)...)
	h.Want(res, 0)
	return res.Out
}

// calls is the command lines that amux has given the runtime.
func (h *host) calls() string { return h.Read(h.Root + "/calls") }

// fault has the runtime's program run a shell command before anything else.
func (h *host) fault(script string) (mend func()) {
	h.Write(h.Root+"/fault", script+"\n")
	return func() { h.Remove(h.Root + "/fault") }
}

var guestName = regexp.MustCompile(`amux-[a-z]+-[a-z0-9-]+`)

// guests lists those of this machine that a listing shows. Other tests share the runtime.
func (h *host) guests(listing string) []string {
	h.T.Helper()
	calls := h.calls()
	return slices.DeleteFunc(guestName.FindAllString(h.runtime(listing), -1), func(name string) bool { return !strings.Contains(calls, name) })
}

// command is a spawn's command line, with the runtime and the image added.
func (h *host) command(args ...string) []string {
	return slices.Concat(args, h.flags, []string{"--image", image})
}

// start spawns, and waits until each agent is idle.
func (h *host) start(args ...string) []events.Agent {
	h.T.Helper()
	team := h.Spawn(h.command(args...)...)
	for i, a := range team {
		team[i] = h.Reach(a.Name, agents.Idle)
	}
	return team
}

// bots starts workspace "shop" with scripted agents.
func (h *host) bots(n int, flags ...string) []events.Agent {
	h.T.Helper()
	return h.start(append([]string{"spw", "shop", "-a", fmt.Sprint(rig.Remote, ":", n)}, flags...)...)
}

// inside runs a shell script in a guest, by the runtime's own means.
func (h *host) inside(a events.Agent, stdin, script string) rig.Result {
	args := []string{"exec", "-i", a.SandboxName}
	if h.kind == kubernetes {
		args = append(args, "--")
	}
	return h.Exec(stdin, h.real, append(args, "sh", "-c", script)...)
}

// as runs a shell script as a scripted agent's tool call.
func (h *host) as(a events.Agent, script string) rig.Result {
	return h.inside(a, script, fmt.Sprintf(`job=$BOT_LOG/%s.jobs/%s; mkdir -p $job; cd $job; cat >script
echo "sh -e $job/script >$job/out 2>$job/err; echo \$? >$job/code" >new; mv new run
until [ -s code ]; do sleep 0.03; done; cat out; cat err >&2; exit $(cat code)`, a.Name, agents.NewID()))
}

// does is as for a script that must succeed.
func (h *host) does(a events.Agent, script string) string {
	h.T.Helper()
	res := h.as(a, script)
	h.Want(res, 0)
	return strings.TrimSpace(res.Out)
}

// commit has an agent commit a file, and returns the commit.
func (h *host) commit(a events.Agent, file string) string {
	h.T.Helper()
	return h.does(a, fmt.Sprintf("echo %s >%s; git add %[2]s; git commit -qm 'Write %[2]s'; git rev-parse HEAD", a.Name, file))
}

// prompts lists what a scripted agent has taken, from its log in the guest.
func (h *host) prompts(a events.Agent) []string {
	h.T.Helper()
	res := h.inside(a, "", "touch $BOT_LOG/"+a.Name+"; cat $BOT_LOG/"+a.Name)
	h.Want(res, 0)
	return rig.Logged(res.Out)
}

func (h *host) decode[T any](text string) (value T) {
	h.T.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		h.T.Fatalf("%v in %.500s", err, text)
	}
	return value
}

func (h *host) lacks(what, text string, parts ...string) {
	h.T.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			h.T.Errorf("%q is in %s:\n%.2000s", part, what, text)
		}
	}
}

func (h *host) shows(a events.Agent, text string) {
	h.T.Helper()
	h.Eventually(fmt.Sprintf("the pane of %s shows %q", a.Name, text), func() bool { return strings.Contains(h.Screen(h.Agent(a.Name).Pane), text) })
}
