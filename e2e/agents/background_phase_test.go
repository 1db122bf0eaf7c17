//go:build agents

package agents

import (
	"fmt"
	"testing"
	"time"

	"amux/board"
	"amux/e2e/mockmodel"
)

// startPhase runs card 1 through one phase with this prompt.
func (c *cli) startPhase(prompt string) {
	c.Workflow("mine", fmt.Sprintf("[[phase]]\nname = 'build'\nagent = %q\nprompt = %q\n", c.provider, prompt))
	c.Amux("card", "start", c.Amux("card", "add", "A card"), "--workflow", "mine")
}

func TestAPhaseWaitsForABackgroundSubagent(t *testing.T) {
	c := machine(t, claude).allowScripts()
	gate, open := c.gate("child")
	c.startPhase(fmt.Sprintf(`TOOL: Agent {"description": "work", "subagent_type": "general-purpose", "prompt": %q}`, mockmodel.Run(c.script("work", gate+"; touch late"))))
	c.atGate("child")
	time.Sleep(looks)
	c.Is("the step", c.Tiles()[1].Step, board.Working)
	open()
	c.holds(c.Git("ls-tree", "--name-only", c.AwaitStep(1, board.Reviewed).Branch), "late")
}

func TestAPhaseDoesNotWaitForAServerThatItsAgentLeft(t *testing.T) {
	c := machine(t, claude).allowScripts()
	gate, _ := c.gate("server")
	c.startPhase(fmt.Sprintf(`TOOL: Bash {"command": %q, "run_in_background": true}`, gate))
	c.atGate("server")
	c.AwaitStep(1, board.Reviewed)
}
