//go:build agents

package agents

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"amux/agents"
	"amux/board"
	"amux/e2e/mockmodel"
	"amux/events"
	"amux/messages"
	"amux/providers"
)

const (
	approve = `SAY: Fine.\nVERDICT: approve`
	// cardBranch is where the first card's work ends up.
	cardBranch = "amux/repo/card-1/integration"
)

// startCard adds the first card and hands it to a workflow.
func (c *cli) startCard(flags ...string) {
	c.T.Cleanup(func() {
		if c.T.Failed() {
			c.T.Log(c.Try("card", "show", "1").Out, c.Try("event", "tail", "-n", "40").Out)
			for _, a := range c.Listed() {
				c.T.Log(c.Try("peek", a.Name).Out)
			}
		}
	})
	c.Amux("card", "add", "Add a cart")
	c.Amux(append([]string{"card", "start", "1"}, flags...)...)
}

// reviewed waits until the card has gone through these phases to review and its agents have been ended.
// A dialog or any other escalation fails the test.
func (c *cli) reviewed(phases ...string) {
	c.T.Helper()
	var began []string
	// Each phase may start a CLI, and so has the rig's patience to itself.
	until := func(what string, holds func(board.Card) bool) {
		c.T.Helper()
		c.Eventually(what, func() bool {
			card := c.Card(1)
			c.Is("the card's escalation", card.Escalation, "")
			began = nil
			for _, note := range card.Comments {
				if phase, _, found := strings.Cut(note.Text, " began with "); found {
					began = append(began, phase)
				}
			}
			return holds(card.Card)
		})
	}
	for i, phase := range phases {
		until(phase+" has begun", func(board.Card) bool { return len(began) > i })
	}
	until("the card is in review", func(card board.Card) bool { return card.Status == board.Review })
	c.Is("phases", fmt.Sprint(began), fmt.Sprint(phases))
	c.Eventually("its agents have been ended", func() bool {
		return !slices.ContainsFunc(c.Listed(), func(a events.Agent) bool { return a.State != agents.Dead })
	})
}

const relay = `
[[phase]]
name = "plan"
agent = "gemini"
prompt = "Plan it."

[[phase]]
name = "build"
agent = "claude"
prompt = "Build this: {plan}"
artifact = "cart.txt"

[[phase]]
name = "review"
agent = "codex"
role = "reviewer"
prompt = "Review it."
back = "build"
`

func TestCardGoesThroughThreeCLIsAndBack(t *testing.T) {
	c := machine(t, "")
	c.Workflow("relay", relay)
	build := func(content string) {
		c.Model.On("phase build", "RUN: echo "+content+" > cart.txt", "SAY: It has "+content+" now.")
	}
	c.Model.On("phase plan", "SAY: Start with the basket.")
	build("handles")
	c.Model.On("phase review", "RUN: cat cart.txt", `SAY: It cannot roll.\nVERDICT: changes`)
	build("wheels")
	c.Model.On("phase review", approve)
	c.startCard("--workflow", "relay")
	phases := []string{"plan", "build", "review", "build", "review"}
	c.reviewed(phases...)
	c.Is("the cart", c.Git("show", cardBranch+":cart.txt"), "wheels")

	// By now its agents have been ended, so each has to be resumed.
	c.Model.On("phase plan", "SAY: Then slow it down.")
	build("brakes")
	c.Model.On("phase review", approve)
	c.Amux("card", "move", "1", "plan", "It cannot stop.")
	c.reviewed(append(phases, "plan", "build", "review")...)
	c.Is("the cart", c.Git("show", cardBranch+":cart.txt"), "brakes")

	plans := c.prompts("phase plan:", mockmodel.Gemini, 2)
	builds := c.prompts("phase build:", mockmodel.Anthropic, 3)
	reviews := c.prompts("phase review:", mockmodel.OpenAI, 3)
	c.holds(builds[0].Text, "Start with the basket.")
	c.holds(c.results(reviews[0].Session), "handles")
	c.holds(builds[1].Text, "It cannot roll.")
	c.continues(builds[1], "It has handles now.")
	c.continues(reviews[1], "It cannot roll.")
	c.holds(plans[1].Text, "It cannot stop.")
	c.continues(plans[1], "Start with the basket.")
	c.continues(builds[2], "It has handles now.", "It has wheels now.")
	c.continues(reviews[2], "It cannot roll.")
}

// prompts lists those that held a text, which must be n and all from one API.
func (c *cli) prompts(text string, api mockmodel.Provider, n int) []mockmodel.Request {
	c.T.Helper()
	all := slices.DeleteFunc(c.Asked(text), func(q mockmodel.Request) bool { return !strings.Contains(q.Text, text) })
	c.Is("prompts with "+text, len(all), n)
	for _, q := range all {
		c.Is("the API of "+text, q.Provider, api)
	}
	return all
}

func TestWorkflowCommandReachesEveryCLI(t *testing.T) {
	const instruction = "Grease every wheel."
	c := machine(t, "")
	flow, phases := `skills = ["shop/oil"]`, []string{}
	for _, p := range providers.All() {
		flow += fmt.Sprintf("\n[[phase]]\nname = %[1]q\nagent = %[1]q\ncommand = '/shop:oil turn of %[1]s for {title}'", p.Name)
		phases = append(phases, p.Name)
	}
	beside := filepath.Dir(c.Workflow("round", flow))
	c.Write(filepath.Join(beside, "shop/oil/SKILL.md"), "---\nname: oil\ndescription: Oil.\n---\n"+instruction)
	c.startCard("--workflow", "round")
	c.reviewed(phases...)

	sent, asked := c.Messages(), c.Asked(instruction)
	c.Is("messages and turns", fmt.Sprint(len(sent), len(asked)), fmt.Sprint(len(phases), len(phases)))
	for i, p := range providers.All() {
		m, arguments := sent[i], "turn of "+p.Name+" for Add a cart"
		if m.Body != p.Command("shop", "oil")+" "+arguments || m.Route != messages.Typed || m.Status != messages.Delivered {
			t.Errorf("%s: want its command typed and proved; got %+v", p.Name, m)
		}
		if q := asked[i]; !q.Contains(arguments) || q.Contains(envelope(m)) {
			t.Errorf("%s: want the arguments and no envelope; got %q after %q", p.Name, q.Text, q.Earlier)
		}
	}
	c.Is("changes to the repository", c.Git("diff", "--stat", "main", cardBranch), "")
}

func TestDefaultWorkflowNeedsNoApproval(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		s, base := subject{c, manners[c.provider]}, c.Git("rev-parse", "--short=12", "HEAD")
		if c.provider != claude {
			c.Configure(fmt.Sprintf("agents = [%q]", c.provider))
		}
		log, diff := "git log "+base+"..", "git diff "+base
		c.Model.On("phase plan", "RUN: amux ctx", s.on(s.read, "TODO.md"), "SAY: Start with the basket.")
		c.Model.On("phase build", s.on(s.write, "cart.txt"), "RUN: git add -A && git commit -m 'Weave a basket'", "SAY: It is woven.")
		c.Model.On("phase review", "RUN: amux card show 1", "RUN: "+log, "RUN: "+diff, approve)
		c.startCard()
		c.reviewed("plan", "build", "review")

		c.holds(c.results(c.Await("phase plan:").Session), "- checkout")
		review := c.Await("phase review:")
		c.holds(review.Text, "`"+log+"`", "`"+diff+"`", "It is woven.")
		c.holds(c.results(review.Session), "Start with the basket.", "Weave a basket", "+hi")
		c.holds(c.Git("log", "--format=%s", cardBranch), "Weave a basket")
		if log := c.Amux("event", "tail", "-n", "10000"); strings.Contains(log, string(agents.NeedsInput)) {
			t.Errorf("an agent met a dialog:\n%s", log)
		}
	})
}
