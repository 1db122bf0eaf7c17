//go:build agents

package agents

import (
	"testing"

	"amux/ops"
)

func TestDoctorKnowsTheTestedVersionsAndLeavesTheirHomesAlone(t *testing.T) {
	c := machine(t, claude)
	files := func() string { return c.Exec("", "sh", "-c", "find ~/.claude* ~/.codex | sort").Out }
	before, fine := files(), 0
	for _, f := range c.JSON[[]ops.Finding]("doctor") {
		if (f.Check == claude || f.Check == codex) && f.Level == ops.Fine {
			fine++
		}
	}
	c.Is("CLIs at their tested version", fine, 2)
	c.Is("their files", files(), before)
}
