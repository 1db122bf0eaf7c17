//go:build agents

package agents

import (
	"fmt"
	"testing"

	"amux/agents"
	"amux/e2e/mockmodel"
	"amux/ops"
)

func TestTokensAreWhatTheModelReported(t *testing.T) {
	t.Parallel()
	for provider, outputEach := range map[string]int64{claude: 5, codex: 10} {
		t.Run(provider, func(t *testing.T) {
			c := machine(t, provider).start()
			counted := func() {
				t.Helper()
				var answers int64
				for _, q := range c.Model.Requests() {
					if q.Kind != mockmodel.Side {
						answers++
					}
				}
				c.Eventually(fmt.Sprintf("the tokens are those of %d answers", answers), func() bool {
					row := c.JSON[[]ops.Row]("lsw")[0]
					return row.Tokens.Input == 100*answers && row.Tokens.Output == outputEach*answers && row.TaskTokens == row.Tokens
				})
				c.holds(c.Amux("monitor"), fmt.Sprint((100+outputEach)*answers, " tokens"))
			}
			c.turn("hello")
			counted()
			c.run("amux ctx")
			counted()

			c.killServer()
			c.Amux("restore")
			c.reach(agents.Idle)
			c.turn("again")
			counted()
		})
	}
}
