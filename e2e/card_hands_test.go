package e2e

import (
	"fmt"
	"strings"
	"testing"

	"amux/agents"
	"amux/board"
	"amux/e2e/rig"
	"amux/events"
	"amux/grid"
	"amux/ops"
)

// handed has a lead, a developer and a read-only reviewer. The first two inherit their access, as the agents of Flow do.
func handed(t *testing.T, script, config string) (r *rig.Rig, lead, developer, reviewer events.Agent) {
	t.Helper()
	r = rig.New(t).WithStandIns().Flow(script)
	r.Configure("workflow = 'mine'\n" + r.Read(r.Home+"/.config/amux/config.toml") + config)
	r.Workflow("mine", buildPhase+reviewPhase)
	team := r.Spawn("spw", "shop", "--team", "lead=claude,developer=codex", "--access", "inherit")
	return r, team[0], team[1], spa(r, "-a", "claude", "--role", "reviewer")[0]
}

func TestTheAutopilotGivesNoAgentMoreAccessThroughACard(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	team := r.Spawn("spw", "shop", "--team", "lead=claude,developer=codex,reviewer=claude")
	lead, developer, reviewer := team[0], team[1], team[2]
	for _, line := range []string{"add Edited", "add Finished", "done 2", "add Shelved", "archive 3", "add Discussed"} {
		r.Amux(strings.Fields("card " + line)...)
	}
	r.Want(r.As(reviewer, "amux card edit 1 --body More && amux card drop 2 && amux card archive --undo 3 && amux card comment 4 Fine && amux card add Added"), 0)
	r.Want(r.As(lead, "amux card add Led"), 0)
	r.Want(r.As(developer, "amux card add Developed"), 0)
	r.Is("the comments and notes", noteTexts(r.Card(5).Comments)+r.Amux("notes"), "")
	r.Amux("board", "--auto", "-j", "8", "--workflow", "manual")
	for _, card := range []int{4, 6, 7} {
		r.AwaitStep(card, board.Gated)
	}
	for _, card := range []int{1, 2, 3, 5} {
		tile := r.AwaitEscalation(card, "held back")
		r.Says(tile.Escalation, reviewer.Name+" added or changed it", "read-only access", fmt.Sprint("amux card start ", card))
		r.Is("its step", tile.Step, "")
	}
	r.Hears(reviewer, `"Added" was escalated to your user: held back`)

	r.Want(r.As(reviewer, "amux card start 5"), 1, "full access")
	r.Want(r.As(lead, "amux card drop 5"), 0)
	r.AwaitEscalation(5, "held back")
	r.Amux("card", "start", "5")
	r.AwaitStep(5, board.Gated)
}

func TestACardEditedOnItsWayStopsBeforeAPhaseWithMoreAccess(t *testing.T) {
	t.Parallel()
	r, _, _, reviewer := handed(t, "await go", "")
	r.Amux("card", "start", r.Amux("card", "add", "Cart"))
	r.AwaitTurns(1, "build")
	r.Want(r.As(reviewer, "amux card edit 1 --body More"), 0)
	r.Open("go")
	r.Says(r.AwaitStep(1, board.Stopped).Escalation, "held back", reviewer.Name, "amux card start 1")
	r.Is("the turns", r.Turns(1), "build")
	r.Amux("card", "start", "1")
	r.AwaitStep(1, board.Reviewed)
	r.Says(r.LastPrompt(1, "review"), "More")
}

func TestTheSpawnPolicyHoldsForCards(t *testing.T) {
	t.Parallel()
	for config, want := range map[string]string{
		"[team]\nspawn = 'lead'\n": "only a lead may start agents",
		"[team]\nspawn = 'table'\n[team.may_start]\nlead = ['*']\ncodex = ['one']\n": "may start one here (team.may_start), and not two",
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			r, lead, developer, _ := handed(t, "", config)
			r.Amux("board", "--auto")
			r.Want(r.As(developer, "amux card add Developed"), 0)
			r.Want(r.As(lead, "amux card add Led"), 0)
			r.AwaitEscalation(1, want)
			r.AwaitStep(2, board.Reviewed)
			r.Is("the turns", r.Turns(1), "")
		})
	}
}

func TestCardsThatAddCardsEndAtTheDepthLimit(t *testing.T) {
	t.Parallel()
	r, _, _, _ := handed(t, "[ $turn = build ] && amux card add Next", "[team]\nmax_depth = 1\n")
	r.Amux("card", "add", "First")
	r.Amux("board", "--auto")
	r.AwaitEscalation(3, "only 1 levels deep")
	r.AwaitStep(2, board.Reviewed)
	r.Is("the cards", r.Cards(), "#1 #2 #3")
}

func TestAnAgentThatStartsACardIsHeldToTheSpawnPolicy(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns().Flow("[ $turn = build ] && amux card add Next")
	r.Configure("workflow = 'mine'\n" + r.Read(r.Home+"/.config/amux/config.toml") + "[team]\nspawn = 'lead'\nmax_depth = 1\n")
	r.Workflow("mine", buildPhase)
	team := r.Spawn("spw", "shop", "--team", "lead=claude,developer=codex", "--access", "full")
	r.Amux("card", "add", "First")
	r.Want(r.As(team[1], "amux card start 1"), 1, "only a lead may start agents")
	r.Want(r.As(team[0], "amux card start 1"), 0)
	r.AwaitStep(1, board.Reviewed)
	r.Amux("board", "--auto")
	r.AwaitEscalation(2, "only 1 levels deep")
}

func TestWhoseCardsAWorkflowMayRun(t *testing.T) {
	t.Parallel()
	edit, full := grid.Spec{Command: "claude", Provider: "claude", Access: agents.Edit}, grid.Spec{Command: "claude", Provider: "claude", Access: agents.Full}
	raw := grid.Spec{Command: "make", Access: agents.Inherit}
	hand := func(access agents.Access, guest string, script bool) ops.Hand {
		return ops.Hand{Access: access, SandboxName: guest, Script: script}
	}
	for name, c := range map[string]struct {
		hand ops.Hand
		cell grid.Spec
		want string
	}{
		"edit to full":    {hand(agents.Edit, "", false), full, "an agent with full"},
		"a raw command":   {hand(agents.Inherit, "", false), raw, "a raw command"},
		"a guest":         {hand(agents.Full, "box", false), edit, "in a guest"},
		"full access":     {hand(agents.Full, "", false), raw, ""},
		"a joined script": {hand(agents.Inherit, "", true), full, ""},
	} {
		if got := (ops.Hands{c.hand}).Outranked([]grid.Spec{edit, c.cell}); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
