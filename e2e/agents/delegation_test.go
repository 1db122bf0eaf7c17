//go:build agents

package agents

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"amux/agents"
	"amux/board"
	"amux/e2e/mockmodel"
	"amux/e2e/rig"
)

// shell runs a command line as a person outside amux does. It finds the pinned CLIs, since the shell has the rig's PATH.
func (c *cli) shell(line string) {
	c.T.Helper()
	c.Want(c.Exec("", "sh", "-c", line), 0)
}

// results is what the tools have returned in one conversation.
func (c *cli) results(session string) (all string) {
	for _, q := range c.Model.Requests() {
		if q.Kind != mockmodel.Side && q.Session == session {
			all += q.Output
		}
	}
	return all
}

func TestClaudeOutsideAmuxRunsCodexThroughMCP(t *testing.T) {
	c := machine(t, claude)
	c.shell("claude mcp add amux -- amux mcp")
	delegate := func(prompt string, steps ...string) string {
		c.Model.On(prompt, steps...)
		c.shell(fmt.Sprintf("claude -p %q --allowedTools mcp__amux", prompt))
		return c.results(c.Await(prompt).Session)
	}
	ask := func(question, answer string) string {
		c.Model.On(question, "SAY: "+answer)
		return fmt.Sprintf(`TOOL: mcp__amux__ask {"to": "helper", "text": %q, "timeout": %v}`, question, rig.Patience.Seconds())
	}

	c.holds(delegate("get a second opinion",
		`TOOL: mcp__amux__spawn {"agents": [{"spec": "codex", "name": "helper"}]}`, ask("Which cart?", "the blue one")), "the blue one")
	helper := c.member(c.Reach("helper", agents.Idle))
	process := c.PaneProcess(helper.a.Pane)
	if helper.a.Provider != codex || helper.a.Access != agents.Edit || helper.a.Worktree == "" {
		t.Errorf("want a Codex that edits in a worktree; got %+v", helper.a)
	}

	c.holds(delegate("follow it up", ask("And why?", "it rolls well")), "it rolls well")
	c.continues(c.Await("And why?"), "Which cart?", "the blue one")
	c.Is("the process that answered", c.PaneProcess(helper.a.Pane), process)
}

// continues checks that a request's conversation holds what was said earlier.
func (c *cli) continues(q mockmodel.Request, said ...string) {
	c.T.Helper()
	for _, text := range said {
		if q.Contains(text) || !strings.Contains(string(q.Body), text) {
			c.T.Errorf("%q is not in the history of the prompt %.200q", text, q.Text)
		}
	}
}

func TestSandboxedCodexSpawnsThroughMCPWithinPolicy(t *testing.T) {
	c := machine(t, codex)
	c.Configure("[team]\nspawn = 'table'\nmax_agents = 1\n[team.may_start]\ncodex = ['codex']\n")
	c.start()
	spawn := func(member string) string { return c.call(`TOOL: mcp__amux__spawn {"agents": [` + member + `]}`) }
	c.holds(spawn(`{"spec": "codex", "access": "full"}`), "cannot start agents with full")
	c.holds(spawn(`{"spec": "sh"}`), "needs full access")
	c.holds(spawn(`{"spec": "claude"}`), "team.may_start")
	c.Is("agents after the refusals", len(c.Listed()), 1)

	c.holds(spawn(`{"spec": "codex", "name": "helper", "prompt": "lend a hand"}`), "helper")
	c.holds(c.Await("] lend a hand").Text, c.a.Address())
	c.Is("the helper's access", c.Agent("helper").Access, agents.Edit)
	c.holds(spawn(`{"spec": "codex"}`), "team.max_agents")
	c.Is("agents", len(c.Listed()), 2)
	c.neverWas(agents.NeedsInput, 0)
}

func TestLeadsCardsAreIntegratedThoughAWorkerIsKilled(t *testing.T) {
	c := machine(t, "")
	team := c.Spawn("spw", "shop", "--team", "lead=claude,developer=codex:2,developer=claude")
	lead, doomed, second, heir := c.member(team[0]), c.member(team[1]), c.member(team[2]), c.member(team[3])
	c.AllReach(team, agents.Idle)
	commit := func(file string) string { return fmt.Sprintf("RUN: git add %[1]s && git commit -m %[1]s", file) }
	gate, _ := c.gate("halfway")
	c.Model.On("share out the work",
		"RUN: amux card add Cart --to "+doomed.a.Name, "RUN: amux card add Checkout --after 1 --to "+second.a.Name)
	c.Model.On("amux card pick 1", "RUN: amux card pick 1", "RUN: echo begun > cart.txt", commit("cart.txt"), "RUN: "+gate)
	plan := lead.turn("share out the work")
	c.atGate("halfway")
	if card := c.Card(1); card.Status != board.Active || card.Assignee != doomed.a.Name {
		t.Fatalf("want it active with %s; got %+v", doomed.a.Name, card)
	}
	c.Is("calls to the second card before the first is done", len(c.Asked("amux card pick 2")), 0)

	// The card goes to the developer who holds none.
	c.Model.On("amux card pick 1", "RUN: amux card pick 1", "RUN: git merge "+doomed.a.Branch,
		"RUN: echo finished >> cart.txt", commit("cart.txt"), "RUN: amux integrate", "RUN: amux card done 1")
	c.Model.On("amux card pick 2", "RUN: amux card pick 2", "RUN: amux sync", "RUN: cp cart.txt checkout.txt", commit("checkout.txt"),
		"RUN: amux integrate", "RUN: amux card done 2 checkout is in")
	doomed.crash()
	c.Eventually("the lead is told that the second card is done", func() bool {
		return slices.ContainsFunc(c.Asked("checkout is in"), func(q mockmodel.Request) bool { return q.Session == plan.Session })
	})
	for id, file := range map[board.ID]string{1: "cart.txt", 2: "checkout.txt"} {
		c.Is("card "+id.String(), c.Card(id).Status, board.Done)
		c.Is(file, c.Git("show", "amux/shop/task0/integration:"+file), "begun\nfinished")
	}
	c.holds(c.Await("The work so far is on the branch").Text, doomed.a.Branch)
	c.holds(c.History(1), "reassigned to "+heir.a.Name)
	for _, a := range []*cli{lead, second, heir} {
		a.neverWas(agents.NeedsInput, 0)
	}
}
