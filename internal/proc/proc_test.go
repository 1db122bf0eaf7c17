package proc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestRunReportsTheCause(t *testing.T) {
	for script, want := range map[string]string{"echo why >&2; exit 3": "sh: why", "exit 3": "sh: exit status 3", "kill -9 $$": "sh: signal: killed"} {
		out, err := Run(t.Context(), Cmd{Name: "sh", Args: []string{"-c", "echo out; " + script}})
		if out != "out\n" || fmt.Sprint(err) != want {
			t.Errorf("%s: got %q, %v", script, out, err)
		}
	}
}

func TestRunEndsDescendantsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cause, started := errors.New("too slow"), make(chan ID, 1)
	from, to := io.Pipe()
	go func() {
		var pid int
		_, _ = fmt.Fscanln(bufio.NewReader(from), &pid)
		started <- Identify(pid)
		cancel(cause)
	}()
	_, err := Run(ctx, Cmd{Name: "sh", Args: []string{"-c", "sleep 999 & echo $!; wait"}, Stdout: to})
	if child := <-started; !errors.Is(err, cause) || child == "" || child.Alive() {
		t.Errorf("got %v; child %q is alive: %v", err, child, child.Alive())
	}
}

func TestAProgramThatMustFinishOutlastsItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if out, err := Run(ctx, Cmd{Name: "echo", Args: []string{"done"}, Finish: true}); out != "done\n" || err != nil {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestShellUseOf(t *testing.T) {
	for line, want := range map[string]ShellUse{
		"": NotShell, "python -c x": NotShell, "sh script -c": NotShell, "/bin/sh -c x": Wrapper, "bash -o pipefail -lc x": Wrapper,
		"-zsh": Interactive, "bash --norc -i": Interactive, "bash --rcfile x": Interactive, "sh -s x": Interactive,
	} {
		if got := ShellUseOf(strings.Fields(line)); got != want {
			t.Errorf("%q: got %v, want %v", line, got, want)
		}
	}
}

// Every launcher does this, and the kernel shows the process as a zombie meanwhile.
func TestAliveThroughAnExecFromAnotherThread(t *testing.T) {
	const variable, execs = "PROC_TEST_EXECS", 60
	self := []string{os.Args[0], "-test.run=^" + t.Name() + "$"}
	if done := os.Getenv(variable); len(done) == execs {
		fmt.Println()
		time.Sleep(time.Hour)
	} else if done != "" {
		t.Fatal(Replace(self, []string{variable + "=x" + done}))
	}
	child := exec.Command(self[0], self[1:]...)
	child.Env = []string{variable + "=x"}
	out, err := child.StdoutPipe()
	if err = errors.Join(err, child.Start()); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = child.Process.Kill(); _ = child.Wait() }()
	var finished atomic.Bool
	go func() { _, _ = out.Read(make([]byte, 1)); finished.Store(true) }()
	for id := Identify(child.Process.Pid); !finished.Load(); {
		if !id.Alive() {
			t.Fatal("it passed for dead")
		}
	}
}

// Keeps the main thread from running tests.
func init() { runtime.LockOSThread() }
