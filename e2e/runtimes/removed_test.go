//go:build runtimes

package runtimes

import (
	"testing"

	"amux/agents"
	"amux/e2e/rig"
)

func TestGuestRemovedByHandIsNotOfferedForRestore(t *testing.T) {
	t.Parallel()
	h := setUp(rig.New(t), podman)
	a := h.bots(1)[0]
	h.runtime("rm --force " + a.SandboxName)
	// Seen between its stop and its removal, it passes for stopped until a restore finds it gone.
	if h.Reach(a.Name, agents.Dead).Restorable {
		h.Amux("restore", a.Workspace, a.Task)
	}
	dead := h.Reach(a.Name, agents.Dead)
	h.Is("detail", dead.Detail, "its guest was removed")
	h.Is("restorable", dead.Restorable, false)
	h.Amux("kw", a.Workspace, "--clean")
}
