//go:build agents

package agents

import "testing"

// A Codex that starts deletes the saved shell environment of any that has had no prompt yet.
func TestAmuxStaysOnPathWhenAnotherAgentStarts(t *testing.T) {
	each(t, func(_ *testing.T, c *cli) {
		c.start()
		c.member(c.Spawn("spg", "shop", "later", "-a", c.provider)[0]).turn("hello")
		c.holds(c.run("amux ctx"), c.a.Branch)
	})
}
