package proc

import (
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// stalled stands still at its first write, as a reader does on a loaded machine.
type stalled struct{ got strings.Builder }

func (s *stalled) Write(p []byte) (int, error) {
	if s.got.Len() == 0 {
		time.Sleep(3 * pipeGrace)
	}
	return s.got.Write(p)
}

func TestAReaderThatStallsLosesNoOutput(t *testing.T) {
	t.Parallel()
	const size = 48_000 // more than one read takes, and few enough for the program to end meanwhile
	var out, stderr stalled
	_, err := Run(t.Context(), Cmd{Name: "sh", Args: []string{"-c", `printf %48000s; printf %48000s >&2`}, Stdout: &out, Stderr: &stderr})
	if err != nil || out.got.Len() != size || stderr.got.Len() != size {
		t.Errorf("got %d and %d bytes of %d: %v", out.got.Len(), stderr.got.Len(), size, err)
	}
}

func TestADaemonThatKeepsThePipesIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	out, err := Run(t.Context(), Cmd{Name: "sh", Args: []string{"-c", `sleep 600 & printf $!`}})
	pid, _ := strconv.Atoi(out)
	if err != nil || pid <= 0 {
		t.Fatalf("got %q: %v", out, err)
	}
	if err := syscall.Kill(pid, syscall.SIGKILL); err != nil {
		t.Errorf("the daemon had ended: %v", err)
	}
}
