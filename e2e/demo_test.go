package e2e

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"amux/agents"
	"amux/cmd/demo"
	"amux/e2e/rig"
	"amux/internal/proc"
)

// demoRig is a machine with no checkout, no git identity, and a git configuration under which any commit fails.
func demoRig(t *testing.T) *rig.Rig {
	t.Parallel()
	r := rig.New(t)
	r.Write(filepath.Join(r.Home, ".gitconfig"), "[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n[gpg]\nprogram = false\n")
	r.Write(filepath.Join(r.Root, "tmp/keep"), "")
	t.Cleanup(func() {
		// The rig cannot find these processes: the demo gives them an environment of its own.
		left, _ := filepath.Glob(filepath.Join(r.Root, "tmp/amux-*"))
		for _, dir := range left {
			t.Errorf("the demo left %s (ending its processes: %v)", dir, proc.End(nil, []string{"AMUX_DEMO=" + dir}))
		}
		for line := range strings.Lines(r.Processes()) {
			field, _, _ := strings.Cut(strings.TrimSpace(line), " ")
			pid, _ := strconv.Atoi(field)
			if strings.HasPrefix(proc.Getenv(proc.Environ(pid), "AMUX_DEMO"), r.Root+"/") {
				t.Errorf("the demo left %q running (ending it: %v)", proc.Args(pid), proc.End([]proc.ID{proc.Identify(pid)}, nil))
			}
		}
	})
	return r.In(r.Root).With("TMPDIR=" + filepath.Join(r.Root, "tmp"))
}

func demoSays(t *testing.T, out string, inOrder ...string) {
	t.Helper()
	rest := out
	for _, want := range inOrder {
		var found bool
		if _, rest, found = strings.Cut(rest, want); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", want, out)
		}
	}
}

func TestDemoPrintsEachStep(t *testing.T) {
	r := demoRig(t)
	demoSays(t, r.Amux("demo"), "scripted", "$ amux spw", "$ amux send", "delivered", "git commit", "$ amux send @r0c1", "delivered",
		"message #3] Use my total", "$ amux notes", "Totals are in cents", "$ amux integrate", "1 commit", "2 commits",
		"$ amux kw shop --clean", "removed 3 worktrees", "The demo is over")
	sockets, _ := filepath.Glob(filepath.Join(r.Root, "tmux-*"))
	if _, err := os.Stat(r.State); err == nil || len(sockets) > 0 {
		t.Errorf("the demo made the user's state directory, or sockets among theirs: %q", sockets)
	}
}

func TestDemoAsJSON(t *testing.T) {
	steps := demoRig(t).JSON[[]demo.Step]("demo")
	if !slices.ContainsFunc(steps, func(s demo.Step) bool { return s.Command == "amux notes" && strings.Contains(s.Output, "pay.sh") }) {
		t.Errorf("no step reads the notes: %+v", steps)
	}
}

func TestDemoInsideAmuxLeavesItsNamesakeAlone(t *testing.T) {
	r := demoRig(t)
	a := r.Spawn("spw", "shop", "-a", "bot")[0]
	r.Amux("send", a.Name, "SH: amux demo >demo.out 2>&1")
	r.Reach(a.Name, agents.Idle)
	demoSays(t, r.Read(filepath.Join(r.Root, "demo.out")), "The demo is over")
	if got := r.Amux("lsw") + "\n" + r.Amux("messages") + r.Amux("notes"); strings.Contains(got, "scripted") || strings.Contains(got, "cart") {
		t.Errorf("the demo shows in the user's store:\n%s", got)
	}
}

func TestDemoCleansUpWhenCutShort(t *testing.T) {
	for name, cut := range map[string]func(*exec.Cmd, io.Closer) error{
		"Ctrl-C":      func(c *exec.Cmd, _ io.Closer) error { return syscall.Kill(-c.Process.Pid, syscall.SIGINT) },
		"hang-up":     func(c *exec.Cmd, _ io.Closer) error { return c.Process.Signal(syscall.SIGHUP) },
		"closed pipe": func(_ *exec.Cmd, out io.Closer) error { return out.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			r := demoRig(t)
			// The agents' first command holds the story at its first message until the cut is made.
			held, gate := filepath.Join(r.Root, "held"), filepath.Join(r.Root, "gate")
			r.Write(filepath.Join(r.Root, "bin/stty"), "#!/bin/sh\necho yes >"+held+"\nuntil [ -e "+gate+" ]; do sleep 0.1; done\n")
			c := r.With("PATH="+filepath.Join(r.Root, "bin")+":"+os.Getenv("PATH")).Command("amux", "demo")
			c.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
			out, err := c.StdoutPipe()
			if err != nil || c.Start() != nil {
				t.Fatal("the demo did not start: ", err)
			}
			r.Eventually("the agents run", func() bool { return r.Read(held) != "" })
			if err := cut(c, out); err != nil {
				t.Fatal(err)
			}
			r.Write(gate, "")
			if _ = c.Wait(); c.ProcessState.ExitCode() != 130 {
				t.Errorf("the demo ended with %v, want exit 130", c.ProcessState)
			}
		})
	}
}

// watchDemo runs the demo on a terminal, which is a pane of the user's own tmux.
// await returns the screen once it shows a text, or the demo has ended.
func watchDemo(r *rig.Rig) (await func(text string) (screen string)) {
	r.Tmux("-f", "/dev/null", "new-session", "-d", "-x", "80", "-y", "24",
		`before=$(stty -g); amux demo; echo "exit $? $([ "$before" = "$(stty -g)" ] && echo restored)"; exec cat`)
	await = func(text string) (screen string) {
		r.T.Helper()
		r.Eventually("the terminal shows "+text, func() bool {
			screen = rig.Untab(r.Tmux("capture-pane", "-p", "-J", "-S", "-"))
			return strings.Contains(screen, text) || strings.Contains(screen, "\nexit ")
		})
		return screen
	}
	return await
}

func TestDemoOnATerminal(t *testing.T) {
	await := watchDemo(demoRig(t))
	demoSays(t, await("pay.sh needs"), "r0c0", "r0c1", "$ git commit", "your shell", "$ amux ", "scripted agents, no model")
	demoSays(t, await("\nexit "), "$ amux spw", "$ amux send", "$ amux integrate", "2 commits", "removed 3 worktrees", "exit 0 restored")
}

func TestDemoEndsWhenTheViewerLeaves(t *testing.T) {
	for _, keys := range []string{"C-c", "C-b d"} {
		t.Run(keys, func(t *testing.T) {
			r := demoRig(t)
			await := watchDemo(r)
			await("ends the demo")
			r.Tmux(append([]string{"send-keys"}, strings.Fields(keys)...)...)
			demoSays(t, await("\nexit "), "You left the demo", "exit 0 restored")
		})
	}
}
