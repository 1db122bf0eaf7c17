//go:build runtimes

package runtimes

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"amux/agents"
	"amux/e2e/mockmodel"
	"amux/e2e/rig"
	"amux/grid"
	"amux/sandbox"
)

// offline reports whether only loopback is in reach. If not, it runs the test again where that holds: the cluster has a bridge.
func offline(t *testing.T) bool {
	const again = "AMUX_TEST_OFFLINE"
	if _, err := rig.Isolated(); err == nil || os.Getenv(again) != "" {
		return true
	}
	if err := build(); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "unshare", "--net", "sh", "-c", `ip link set lo up && exec "$@"`, "sh", os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(os.Environ(), again+"=1", "AMUX_BINARY="+rig.Bin+"/amux")
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return false
}

func TestRealClaudeCodeInPodman(t *testing.T) {
	t.Parallel()
	if !offline(t) {
		return
	}
	machine := rig.NewReal(t)
	h := setUp(machine.Rig, podman)
	a := h.Spawn(h.command("spw", "shop", "-a", "claude", "--prompt", "the first prompt")...)[0]
	first := machine.Await("the first prompt")

	// turn requires a text to reach the same conversation.
	turn := func(text string) {
		t.Helper()
		h.Amux("send", a.Name, text)
		h.Is("conversation", machine.Await(text).Session, first.Session)
		h.Reach(a.Name, agents.Idle)
	}
	turn(mockmodel.Run("amux note 'from inside'"))
	h.Says(h.Amux("notes"), a.Name, "from inside")
	turn(mockmodel.Run("git commit --allow-empty -m 'Work in a guest'"))
	h.Amux("integrate", "shop", "task0")
	h.Says(h.Git("log", integration), "Work in a guest")

	h.Amux("send", a.Name, mockmodel.Run("python3 -c 'print(1)'"))
	h.Says(h.Reach(a.Name, agents.NeedsInput).Detail, "permission")
	h.shows(a, "Do you want to proceed?")
	h.Tmux("send-keys", "-t", a.Pane, "Escape")
	h.Reach(a.Name, agents.Idle)

	process := h.copies(a, "claude")
	h.cut(a)
	h.Eventually("the pane has connected again", func() bool { return strings.Contains(h.calls(), a.SandboxName+" sh -c exec "+sandbox.Client) })
	turn("after the drop,\nin two lines")
	h.CrashServer()
	h.Amux("restore")
	turn("after the lost server,\nin two lines")
	h.shows(a, "after the lost server")
	h.Is("its processes", h.copies(a, "claude"), process)

	h.runtime("stop " + a.SandboxName)
	h.Reach(a.Name, agents.Dead)
	h.Is("restore", h.JSON[[]grid.Restored]("restore")[0].Action, grid.Resume)
	turn("after the guest was stopped")
	h.Is("deliveries of the first prompt", len(machine.Asked("the first prompt")), 1)
	h.Amux("kw", "shop", "--clean")
}
