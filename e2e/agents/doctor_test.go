//go:build agents

package agents

import (
	"testing"

	"amux/e2e/rig"
	"amux/ops"
)

func TestDoctorKnowsTheTestedVersionsAndLeavesTheirHomesAlone(t *testing.T) {
	c := machine(t, claude)
	files := func() string { return c.Exec("", "sh", "-c", "find ~/.claude* ~/.codex | sort").Out }
	before, fine := files(), 0
	for _, f := range rig.JSON[[]ops.Finding](c.Rig, "doctor") {
		if (f.Check == claude || f.Check == codex) && f.Level == ops.Fine {
			fine++
		}
	}
	rig.Is(c.Rig, "CLIs at their tested version", fine, 2)
	rig.Is(c.Rig, "their files", files(), before)
}
