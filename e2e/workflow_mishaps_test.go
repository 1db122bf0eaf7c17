package e2e

import (
	"fmt"
	"strings"
	"testing"

	"amux/agents"
	"amux/board"
	"amux/e2e/rig"
	"amux/events"
)

// midBuild is card 1 in its first turn, which lasts until "go" is opened.
func midBuild(t *testing.T) (*rig.Rig, events.Agent) {
	t.Helper()
	r := flowing(t, buildPhase+reviewPhase, "[ $turn$nth = build1 ] && { touch begun; await go; }")
	r.AwaitTurns(1, "build")
	a := r.Reach(r.AllTurns()[0].Agent, agents.Busy)
	r.Eventually("the work has begun", func() bool { return r.Exists(a.Worktree + "/begun") })
	return r, a
}

func TestAPersonTakesACardFromItsWorkflow(t *testing.T) {
	t.Parallel()
	for verb, status := range map[string]board.Status{"drop": board.Todo, "done": board.Done} {
		t.Run(verb, func(t *testing.T) {
			t.Parallel()
			r, _ := midBuild(t)
			r.Amux("card", verb, "1")
			r.Open("go")
			card := r.AwaitStep(1, board.Stopped)
			r.AwaitNoServer()
			r.Is("the card", fmt.Sprint(card.Status, card.Phase, card.Escalation), string(status))
			r.Is("a review", strings.Contains(r.Turns(1), "review"), false)
		})
	}
	t.Run("assign", func(t *testing.T) {
		t.Parallel()
		r, _ := midBuild(t)
		other := r.Spawn("spa", "repo", "card-1", "-a", "two")[0]
		r.Amux("card", "assign", "1", other.Name)
		r.Open("go")
		r.Is("the assignee", r.AwaitStep(1, board.Stopped).Assignee, other.Name)
		r.Eventually("it is told", func() bool { return strings.Contains(fmt.Sprint(r.Prompts(other.Name)), "is assigned to you") })
		r.Reach(other.Name, agents.Idle)
	})
}

func TestACardMovedInMidTurnWaitsForThatTurn(t *testing.T) {
	t.Parallel()
	r, _ := midBuild(t)
	r.Amux("card", "move", "1", "review", "Look early")
	r.Crash(r.Controller())
	r.Controller()
	r.Is("the step", r.Tiles()[1].Step, board.Entering)
	r.Open("go")
	r.Is("the branch", filesOn(r, r.AwaitStep(1, board.Reviewed).Branch), "TODO.md begun card-1.txt")
	r.Is("the turns", r.Turns(1), "build review")
	r.Says(r.LastPrompt(1, "review"), "Look early")
}

func TestAnAgentThatAPersonEndsStaysEnded(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*rig.Rig, events.Agent){
		"kg":   func(r *rig.Rig, _ events.Agent) { r.Amux("kg", "repo", "card-1") },
		"kw":   func(r *rig.Rig, _ events.Agent) { r.Amux("board", "--auto"); r.Amux("kw", "repo") },
		"pane": func(r *rig.Rig, a events.Agent) { r.Tmux("kill-pane", "-t", a.Pane) },
		"kg between phases": func(r *rig.Rig, _ events.Agent) {
			r.Amux("card", "move", "1", "build")
			r.Amux("kg", "repo", "card-1")
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, a := midBuild(t)
			end(r, a)
			r.Says(r.AwaitStep(1, board.Stopped).Escalation, "was ended", "amux card start 1")
			r.AwaitNoServer()
			r.Is("the turns", r.Turns(1), "build")
			r.Amux("card", "start", "1")
			r.Is("the branch", filesOn(r, r.AwaitStep(1, board.Reviewed).Branch), "TODO.md begun card-1.txt")
			r.Is("the builder", r.AllTurns()[1].Agent, a.Name)
		})
	}
}

func TestAnAgentBlocksItsCardAndCannotFinishIt(t *testing.T) {
	t.Parallel()
	r := flowing(t, buildPhase+reviewPhase, `[ $turn$nth = build1 ] && { amux card done 1 2>$BOT_LOG/refusal; amux card block 1 "Which currency?"; }`)
	r.Says(r.AwaitStep(1, board.Stopped).Escalation, "is blocked: Which currency?")
	r.Says(r.Read(r.Root+"/refusal"), "its workflow moves it")
	r.Says(r.AwaitFile(r.Root+"/alerts"), "Which currency?")
	r.Amux("card", "move", "1", "build", "Euros")
	r.AwaitStep(1, board.Reviewed)
	r.Is("the turns", r.Turns(1), "build build review")
	r.Says(r.LastPrompt(1, "build"), "Euros")
}

func TestAnIdleAgentGetsANudgeThenTheLeadThenAPerson(t *testing.T) {
	t.Parallel()
	r := rig.New(t).Flow(`[ $turn = nudge ] && echo "I am lost" >&2; [ $turn = other ] && touch out`)
	lead := r.Spawn("spw", "repo", "-a", "bot")[0]
	lead = r.Spawn("spa", "repo", lead.Task, "-a", "bot", "--role", "lead")[0]
	r.Amux("send", lead.Name, "Hello") // it may count as idle before it has joined, and only then is it told
	r.Workflow("mine", "idle = 1\n"+buildPhase+"artifact = 'out'\n")
	r.Amux("card", "start", r.Amux("card", "add", "Total the cart"), "--workflow", "mine")
	card := r.AwaitEscalation(1, "after a nudge, and it has not written out")
	r.Is("the turns", r.Turns(1), "build nudge")
	r.Eventually("the lead is told", func() bool { return len(r.Prompts(lead.Name)) > 1 })
	r.Says(r.Prompts(lead.Name)[1], "is stuck in the phase build", "I am lost")
	// With so short an idle time, a slow delivery may have raised an alert of its own first.
	r.Eventually("a person is called", func() bool { return strings.Contains(r.Read(r.Root+"/alerts"), "has not written out") })
	r.Amux("send", card.Assignee, "Write out")
	r.Is("the escalation", r.AwaitStep(1, board.Reviewed).Escalation, "")
}

func TestDialogsAndUsageLimitsCallAPersonAtOnce(t *testing.T) {
	t.Parallel()
	r := flowing(t, "idle = 100000\n"+buildPhase+reviewPhase, `case $turn in
build) amux event emit notify --detail "May I?" </dev/null; await allowed ;;
review) amux event emit busy --detail "error: will retry: quota" </dev/null; await later
	amux event emit stop --detail "error: rate limit" </dev/null; exit ;;
other) echo "VERDICT: approve"; exit ;;
esac`)
	r.AwaitEscalation(1, "needs input (May I?)")
	r.Open("allowed")
	r.AwaitTurns(1, "build review")
	r.AwaitEscalation(1, "has hit a usage limit (error: will retry")
	r.Open("later")
	r.Amux("send", r.AwaitEscalation(1, "tell it to go on").Assignee, "Go on")
	r.AwaitStep(1, board.Reviewed)
	r.Is("the turns", r.Turns(1), "build review other")
}

func TestACrashedAgentIsStartedAgain(t *testing.T) {
	t.Parallel()
	r, a := midBuild(t)
	r.Amux("card", "comment", "1", "The turn that this starts does not finish the phase")
	r.Crash(r.PaneProcess(a.Pane))
	r.Is("the branch", filesOn(r, r.AwaitStep(1, board.Reviewed).Branch), "TODO.md begun")
	r.Is("the turns", r.Turns(1), "build other restart review")
	r.Says(r.LastPrompt(1, "restart"), "phase build: Total the cart")

	r = flowing(t, buildPhase, `echo "out of memory" >&2; kill -9 $(tmux display-message -p -t "$TMUX_PANE" '#{pane_pid}')`)
	r.Says(r.AwaitStep(1, board.Stopped).Escalation, "died 3 times")
}

func TestCardsGoOnAfterTheirServerIsRestored(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(*rig.Rig){"crash": (*rig.Rig).CrashServer, "kill-server": func(r *rig.Rig) { r.Tmux("kill-server") }} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, _ := midBuild(t)
			r.Amux("card", "add", "Next", "--after", "1")
			r.Amux("board", "--auto", "--workflow", "mine")
			controller := r.Controller()
			lose(r)
			r.Eventually("the controller has left", func() bool { return !controller.Alive() })
			r.AwaitNoServer()
			r.Is("the turns", r.Turns(1), "build")
			r.Open("go")
			r.Amux("restore")
			r.AwaitStep(2, board.Reviewed)
			r.Is("the turns", r.Turns(1), "build restart review")
		})
	}
}

func TestWorkflowsWaitWhileTeamworkIsOff(t *testing.T) {
	t.Parallel()
	r, a := midBuild(t)
	r.Amux("team", "off")
	r.Open("go")
	r.Reach(a.Name, agents.Idle)
	r.Fails("amux team on", "card", "move", "1")
	r.Is("the turns", r.Turns(1), "build")
	r.Amux("team", "on")
	r.AwaitStep(1, board.Reviewed)
	r.Is("the turns", r.Turns(1), "build review")
}

func TestACommitThatAHookRefusesGoesBackToTheAgent(t *testing.T) {
	t.Parallel()
	r := rig.New(t).Flow(`[ $turn = fix ] && touch licence`)
	r.Hook("pre-commit", "test -e licence || { echo no licence; exit 1; }")
	r.Amux("card", "start", r.Amux("card", "add", "A card"))
	r.AwaitStep(1, board.Reviewed)
	r.Is("the turns", r.Turns(1), "plan build fix review")
	r.Says(r.LastPrompt(1, "fix"), "no licence")
}
