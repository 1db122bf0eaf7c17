package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"amux/board"
	"amux/e2e/rig"
)

const (
	buildPhase  = "[[phase]]\nname = 'build'\nprompt = 'Build'\n"
	reviewPhase = "[[phase]]\nname = 'review'\nagent = 'two'\nback = 'build'\nprompt = 'Review {build}'\n"
)

// flowing starts card 1 on a workflow of the user's.
func flowing(t *testing.T, workflow, script string) *rig.Rig {
	t.Helper()
	r := rig.New(t).Flow(script)
	r.Workflow("mine", workflow)
	r.Amux("card", "add", "Total the cart", "--workflow", "mine")
	r.Amux("card", "start", "1")
	return r
}

// filesOn lists what a branch holds.
func filesOn(r *rig.Rig, branch string) string {
	return strings.Join(strings.Fields(r.Git("ls-tree", "-r", "--name-only", branch)), " ")
}

func TestACardGoesToReviewWithNoServerRunning(t *testing.T) {
	t.Parallel()
	r := rig.New(t).Flow(`[ $turn = build ] && echo "$FLAVOUR" >flavour`)
	main := r.Git("rev-parse", "main")
	r.Amux("card", "add", "Total the cart", "--body", "In cents")
	r.With("FLAVOUR=mint").Amux("card", "start", "1")
	card := r.AwaitStep(1, board.Reviewed)
	r.AwaitNoServer()
	r.Is("the turns", r.Turns(1), "plan build review")
	r.Says(r.LastPrompt(1, "build"), "Total the cart", "In cents", "did plan")
	r.Is("the card", fmt.Sprint(card.Status, " ", card.Forecast), "review clean")
	r.Is("the starter's variable", r.Git("show", card.Branch+":flavour"), "mint")
	r.Is("the main line", r.Git("rev-parse", "main")+r.Git("status", "--short"), main)
	r.Says(r.History(1), "plan is done", "built 1", "ready for review", "git merge "+card.Branch)
	r.Says(r.Amux("diff", "repo", "card-1"), "+mint")

	remote := filepath.Join(r.Root, "remote.git")
	r.Git("init", "--quiet", "--bare", remote)
	r.Git("remote", "add", "origin", remote)
	r.Git("push", "--quiet", "-u", "origin", "main")
	r.Says(r.WithPrograms("gh", "cat >/dev/null; echo https://forge.test/1").Amux("pr", "repo", "card-1"), "https://forge.test/1")
	r.Is("what was pushed", r.In(remote).Git("rev-parse", card.Branch), r.Git("rev-parse", card.Branch))

	r.Amux("kg", "repo", "card-1", "--clean")
	r.Is("worktrees", r.Worktrees(), 0)
	// Sent back now, it goes on from its work.
	r.Amux("card", "move", "1", "build", "Use integers")
	card = r.AwaitStep(1, board.Reviewed)
	r.Is("the work", r.Git("show", card.Branch+":card-1.txt"), "1\n2")
	r.Says(r.LastPrompt(1, "build"), "Use integers")
}

func TestAReviewSendsWorkBackToTheSameAgent(t *testing.T) {
	t.Parallel()
	r := flowing(t, "idle = 1\n"+buildPhase+reviewPhase, `pwd >>$BOT_LOG/places
case $turn$nth in review1) echo "It rounds down."; exit ;; nudge1) echo "**VERDICT: changes**"; exit ;; esac`)
	r.AwaitStep(1, board.Reviewed)
	r.Is("the turns", r.Turns(1), "build review nudge build review")
	turns, places := r.AllTurns(), strings.Fields(r.Read(r.Root+"/places"))
	r.Is("the builder", turns[3], turns[0])
	r.Is("the reviewer", turns[4], rig.Turn{Card: "1", Name: "review", Agent: turns[1].Agent, Provider: "two"})
	r.Is("the reviewer's worktree", places[1], places[0])
	r.Says(r.LastPrompt(1, "build"), "It rounds down.")
	r.Says(r.LastPrompt(1, "review"), "Review built 2")

	// From review too, though its agents have been ended.
	r.Amux("card", "move", "1", "build")
	r.AwaitStep(1, board.Reviewed)
	r.Is("the builder", r.AllTurns()[5], turns[0])
}

func TestReturnsAreBounded(t *testing.T) {
	t.Parallel()
	r := flowing(t, "returns = 1\n"+buildPhase+reviewPhase, `[ $turn = review ] && { echo "VERDICT: changes"; exit; }`)
	r.Says(r.AwaitStep(1, board.Stopped).Escalation, "review still asks for changes after 1 return")
	r.Is("the turns", r.Turns(1), "build review build review")
	r.Says(r.AwaitFile(r.Root+"/alerts"), "still asks for changes")
	r.AwaitNoServer()
	r.Amux("card", "move", "1")
	r.Is("the work", r.Git("show", r.AwaitStep(1, board.Reviewed).Branch+":card-1.txt"), "1\n2")
}

func TestAnArtifactFromAnEarlierCycleDoesNotCount(t *testing.T) {
	t.Parallel()
	r := flowing(t, "cycles = 5\nidle = 1\n[[phase]]\nname = 'plan'\nprompt = 'Plan cycle {cycle}'\nartifact = 'plans/{id}/*.md'\n"+buildPhase, `
case $turn$nth in plan1|nudge1) mkdir -p plans/1; echo $turn >>plans/1/a.md ;; build2) echo "VERDICT: finished" ;; esac`)
	r.AwaitStep(1, board.Reviewed)
	r.Is("the turns", r.Turns(1), "plan build plan nudge build")
	r.Says(r.LastPrompt(1, "plan"), "Plan cycle 2")
	r.Says(r.LastPrompt(1, "nudge"), "has not written plans/1/*.md")
	r.Says(r.LastPrompt(1, "build"), "Earlier phases wrote: plans/1/a.md")
}

func TestAFailedCheckGoesBackToTheAgent(t *testing.T) {
	t.Parallel()
	r := flowing(t, "returns = 1\n"+buildPhase+"check = 'touch junk; test -e fixed-{id} || { echo no fix; exit 1; }'\n", `[ $turn$card = fix1 ] && touch fixed-1`)
	r.Is("the branch", filesOn(r, r.AwaitStep(1, board.Reviewed).Branch), "TODO.md card-1.txt fixed-1")
	r.Says(r.LastPrompt(1, "fix"), "the check failed", "no fix")

	r.Amux("card", "start", r.Amux("card", "add", "Never passes", "--workflow", "mine"))
	r.Says(r.AwaitStep(2, board.Stopped).Escalation, "the check failed 2 times", "no fix")
	r.Is("the turns", r.Turns(2), "build fix")
}

func TestACheckThatIsCutOffRunsAgainAndCommitsNothing(t *testing.T) {
	t.Parallel()
	r := flowing(t, buildPhase+"check = 'test -e junk || { touch junk; sleep 999 & echo $! >$BOT_LOG/check; wait; }'\n", "")
	left := r.ProcessIn(r.Root + "/check")
	r.Crash(r.Controller())
	r.Is("the branch", filesOn(r, r.AwaitStep(1, board.Reviewed).Branch), "TODO.md card-1.txt")
	r.Is("the turns", r.Turns(1), "build")
	r.Is("the first check runs", left.Alive(), false)
}

func TestAWorktreeGetsCopiesSetupSkillsAndSharedFiles(t *testing.T) {
	t.Parallel()
	r := rig.New(t).Flow(`case $turn in
rules) mkdir notes; echo tabs >notes/rules.md ;;
build) cat .env local/deep/key made notes/rules.md $HOME/.local/state/amux/skills/*/mine/tidy/SKILL.md >seen ;;
esac`)
	file := r.Workflow("mine", "copy = ['.env', 'local']\nsetup = 'echo card {id} >made'\nskills = ['skills/tidy']\n"+
		"[[phase]]\nname = 'rules'\nprompt = 'Write rules'\nshare = ['notes/*.md']\nonce = true\n"+buildPhase)
	r.Write(filepath.Dir(file)+"/skills/tidy/SKILL.md", "be tidy\n")
	r.Write(r.Dir+"/.env", "secret\n")
	r.Write(r.Dir+"/local/deep/key", "key\n")
	for i, want := range [][2]string{{"rules build", "TODO.md card-1.txt notes/rules.md seen"}, {"build", "TODO.md card-2.txt seen"}} {
		r.Amux("card", "start", r.Amux("card", "add", "A card"), "--workflow", "mine")
		branch := r.AwaitStep(i+1, board.Reviewed).Branch
		r.Is("the turns and the files", [2]string{r.Turns(i + 1), filesOn(r, branch)}, want)
		r.Says(r.Git("show", branch+":seen"), fmt.Sprintf("secret\nkey\ncard %d\ntabs\nbe tidy", i+1))
	}
}

func TestAFailedSetupStopsTheCardAndLeavesNothing(t *testing.T) {
	t.Parallel()
	r := flowing(t, "setup = 'test -e $BOT_LOG/mended || { echo no network; exit 3; }'\n"+buildPhase, "")
	r.Says(r.AwaitStep(1, board.Stopped).Escalation, "setup failed", "no network", "amux card start 1")
	r.AwaitNoServer()
	r.Bare()
	r.Open("mended")
	r.Amux("card", "start", "1")
	r.AwaitStep(1, board.Reviewed)
}

func TestACardsTextStaysText(t *testing.T) {
	t.Parallel()
	r := rig.New(t).Flow("")
	r.Workflow("mine", `setup = 'printf "%s|%s" "$AMUX_TITLE" "$AMUX_BODY" >$BOT_LOG/setup'`+
		"\n[[phase]]\nname = 'build'\ncommand = '/kit:go {title} {body}'\nprompt = '<{title}> <{body}> {{id}} {id}'\n")
	title, body := "$(touch $BOT_LOG/ran) {body} '; #{pid}", "`touch $BOT_LOG/ran`\n/quit {id}"
	r.Amux("card", "start", r.Amux("card", "add", title, "--body", body), "--workflow", "mine")
	branch := r.AwaitStep(1, board.Reviewed).Branch
	r.Is("the turns", r.Turns(1), "command build")
	r.Is("the command", r.LastPrompt(1, "command"), "/kit:go "+title+" "+strings.ReplaceAll(body, "\n", " "))
	r.Says(r.LastPrompt(1, "build"), "<"+title+"> <`touch", "/quit {id}> {id} 1")
	r.Is("what setup saw", r.Read(r.Root+"/setup"), title+"|"+body)
	r.Says(r.Git("log", "--format=%s", branch), title)
	r.Is("something ran", r.Exists(r.Root+"/ran"), false)
}

func TestACommandAloneIsTypedOnceAndProvedByItsTurn(t *testing.T) {
	t.Parallel()
	r := flowing(t, "[[phase]]\nname = 'spec'\ncommand = '/kit:spec card-{id}'\nartifact = 'spec.md'\n[[phase]]\nname = 'go'\ncommand = '/go'\n", `[ $nth = 1 ] && { await go; touch spec.md; }`)
	r.AwaitTurns(1, "command")
	r.Crash(r.Controller())
	r.Open("go")
	agent := r.AwaitStep(1, board.Reviewed).Assignee
	r.Is("the prompts", strings.Join(r.Prompts(agent), ", "), "/kit:spec card-1, /go")
	r.Is("commands that were proved", len(r.Messages("--status", "delivered")), 2)
}

func TestAGateWaitsForAPerson(t *testing.T) {
	t.Parallel()
	r := flowing(t, "cycles = 2\n"+buildPhase+"gate = 'person'\n", "")
	for _, turns := range []string{"build", "build build"} {
		r.Says(r.AwaitStep(1, board.Gated).Escalation, "waits for you", "amux card move 1")
		r.Is("the turns", r.Turns(1), turns)
		r.Amux("card", "move", "1", "next", "Carry on")
	}
	r.AwaitStep(1, board.Reviewed)
	r.Says(r.LastPrompt(1, "build"), "Carry on")
	r.Fails("name a phase to send it back to: build", "card", "move", "1")
	r.Fails("is in review", "card", "start", "1")
	r.Fails("use build, next or end", "card", "move", "1", "deploy")
}

func TestTheManualWorkflowOnlyGivesAnAgentAndAWorktree(t *testing.T) {
	t.Parallel()
	r := rig.New(t).Flow("")
	r.Amux("card", "add", "By hand")
	r.Fails("is in no workflow", "card", "move", "1")
	r.Amux("card", "start", "1", "--workflow", "manual")
	card := r.AwaitStep(1, board.Gated)
	r.Fails("is in the phase work already", "card", "start", "1")
	r.Write(r.Agent(card.Assignee).Worktree+"/mine", "")
	r.Amux("card", "move", "1")
	r.Is("the branch", filesOn(r, r.AwaitStep(1, board.Reviewed).Branch), "TODO.md mine")
	r.Is("turns and escalation", r.Turns(1)+card.Escalation, "")
}

func TestWorkflowsAreLookedUpCheckedAndTrusted(t *testing.T) {
	t.Parallel()
	r := rig.New(t).Flow("[ $turn = build ] && await go")
	r.Says(r.Amux("workflow", "check"), "manual is valid", "openspec is valid", "spec-kit is valid", "research-plan-build-review is valid")
	r.Amux("card", "add", "A card", "--workflow", "manual")
	source := func() string {
		return r.JSON[struct{ Source string }]("workflow", "show", "manual").Source
	}
	r.Is("the source", source(), "built-in")
	r.Workflow("manual", buildPhase)
	r.Is("the source", source(), "user")
	file, skill := r.Dir+"/.amux/workflows/manual.toml", r.Dir+"/.amux/workflows/skills/tidy/SKILL.md"
	for content, fault := range map[string]string{
		buildPhase + "promt = 'x'\n":                     ":4:",
		buildPhase + reviewPhase + "check = '{title}'\n": ":9: check: only {id} and {cycle}",
		buildPhase + "role = 'cook'\n":                   ":4: role:",
		buildPhase + "artifact = '../x'\n":               ":4: artifact:",
		"\nskills = ['none']\n" + buildPhase:             ":2: skills:",
		"providers = ['codex']\n" + buildPhase:           ":2: agent: this workflow supports codex, and not one",
	} {
		r.Write(file, content)
		r.Fails(file+fault, "workflow", "check", "manual")
	}
	r.Says(r.Amux("workflow", "list"), "repository", "broken")
	r.Fails(file, "card", "start", "1")
	r.Fails(`"none" is not a workflow: use manual`, "card", "start", "1", "--workflow", "none")

	good := "skills = ['skills/tidy']\n" + buildPhase + "check = 'true'\n"
	r.Write(file, good)
	r.Write(skill, "be tidy\n")
	r.Is("the text", r.Amux("workflow", "show", "manual")+"\n", good)
	r.Fails("amux config trust", "card", "start", "1")
	r.Amux("config", "trust")
	r.Write(skill, "be bold\n")
	r.Says(r.Amux("workflow", "list"), "waits for `amux config trust`")
	r.Fails("amux config trust", "card", "start", "1")
	r.Amux("config", "trust")
	r.Amux("card", "start", "1")
	r.Write(file, buildPhase+"check = 'touch $BOT_LOG/ran'\n"+reviewPhase)
	r.Open("go")
	r.AwaitStep(1, board.Reviewed)
	r.Is("the turns", r.Turns(1), "build")
	r.Is("the later check ran", r.Exists(r.Root+"/ran"), false)
}
