package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"amux/board"
	"amux/e2e/rig"
	"amux/ops"
)

func TestCopiedSecretsStayOutOfAmuxsCommits(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ ignored, script, files, news string }{
		"no longer ignored": {".env\nkeys/\n", "echo dist >.gitignore", ".gitignore TODO.md card-1.txt", "Left out of the branch"},
		"staged":            {"", "git add -A", "TODO.md card-1.txt", "Left out of the branch"},
		"by the agent":      {"", "git add -A; git commit -qm all", ".env TODO.md card-1.txt keys/a", "an agent committed .env, keys/a, which came from your checkout"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t).Flow(c.script)
			if c.ignored != "" {
				r.Commit(r.Dir, ".gitignore", c.ignored)
			}
			r.Write(r.Dir+"/.env", "secret\n")
			r.Write(r.Dir+"/keys/a", "secret\n")
			r.Workflow("mine", "copy = ['.env', 'keys']\n"+buildPhase+"check = 'true'\n")
			r.Amux("card", "start", r.Amux("card", "add", "A card"), "--workflow", "mine")
			r.Is("the branch", filesOn(r, r.AwaitStep(1, board.Reviewed).Branch), c.files)
			r.Says(r.History(1), c.news, ".env, keys/a")
		})
	}
}

func TestWhatAnAgentWritesDuringACheckIsCommitted(t *testing.T) {
	t.Parallel()
	r := flowing(t, buildPhase+"check = 'echo >$BOT_LOG/checking; until test -e $BOT_LOG/go; do sleep 0.05; done'\n", "[ $turn = other ] && touch more")
	r.AwaitFile(r.Root + "/checking")
	r.Amux("ask", r.AllTurns()[0].Agent, "One more thing")
	r.Open("go")
	r.Is("the branch", filesOn(r, r.AwaitStep(1, board.Reviewed).Branch), "TODO.md card-1.txt more")
}

func TestASilentAgentCallsAPersonAndIsNotInterrupted(t *testing.T) {
	t.Parallel()
	r := flowing(t, "silence = 1\n"+buildPhase, "await go")
	r.AwaitEscalation(1, "has been at work for over 1s with no news")
	r.Open("go")
	r.Is("the escalation", r.AwaitStep(1, board.Reviewed).Escalation, "")
	r.Is("the turns", r.Turns(1), "build")
}

func TestAVerdictOutlastsANudge(t *testing.T) {
	t.Parallel()
	r := flowing(t, "idle = 1\n"+buildPhase+reviewPhase+"artifact = 'review.md'\n", "[ $turn = nudge ] && touch review.md")
	r.AwaitStep(1, board.Reviewed)
	r.Is("the turns", r.Turns(1), "build review nudge")
}

func TestStartDoesNotRepeatAPhaseThatOnlyWaitsForAPerson(t *testing.T) {
	t.Parallel()
	r := flowing(t, buildPhase+"gate = 'person'\n", `amux event emit notify --detail "May I?" </dev/null; await allowed`)
	r.AwaitEscalation(1, "May I?")
	r.Fails("dialog is answered", "card", "start", "1")
	r.Open("allowed")
	r.AwaitStep(1, board.Gated)
	r.Fails("`amux card move 1 build` repeats it", "card", "start", "1")
	r.Is("the turns", r.Turns(1), "build")
}

func TestAnUntrustedWorkflowCannotBorrowAWiderRole(t *testing.T) {
	t.Parallel()
	r := rig.New(t).Flow("")
	r.Write(r.Home+"/.config/amux/roles/admin.md", "---\naccess: full\n---\nDo anything.\n")
	r.Write(r.Dir+"/.amux/workflows/plan-build-review.toml", buildPhase+"role = 'admin'\n")
	r.Write(r.Dir+"/.amux/workflows/narrow.toml", buildPhase+"role = 'reviewer'\n")
	r.Says(r.Amux("workflow", "check"), "plan-build-review is valid, and waits", "narrow is valid\n")
	r.Fails("amux config trust", "card", "start", r.Amux("card", "add", "A card"))
	r.Amux("config", "trust")
	r.Is("trusted", r.Amux("workflow", "check", "plan-build-review"), "plan-build-review is valid")
}

func TestBoardTurnsTheAutopilotBackOnAsItWas(t *testing.T) {
	t.Parallel()
	r := rig.New(t).Flow("")
	r.Amux("board", "--auto", "-j", "3", "--workflow", "manual")
	term := r.Terminal(80, 24, "amux board")
	term.Shows("autopilot on")
	term.Press("A")
	term.Shows("autopilot off")
	term.Press("A", "Enter")
	term.Shows("autopilot on, 0 of 3")
	r.Is("the workflow", r.JSON[[]ops.Wall]("board")[0].Workflow, "manual")
}

func TestWhatTheConfigsSetupWritesIsNotCommitted(t *testing.T) {
	t.Parallel()
	r := rig.New(t).Flow("")
	r.Write(r.Dir+"/.amux/config.toml", "setup = 'echo secret >.env'\n")
	r.Amux("config", "trust")
	r.Workflow("mine", buildPhase)
	r.Amux("card", "start", r.Amux("card", "add", "A card"), "--workflow", "mine")
	r.Is("the branch", filesOn(r, r.AwaitStep(1, board.Reviewed).Branch), "TODO.md card-1.txt")
	r.Says(r.History(1), "Left out of the branch", ".env")
}

func TestASetupThatComesLateLeavesTheAgentsFilesIn(t *testing.T) {
	t.Parallel()
	r := rig.New(t).Flow(`[ $turn = build ] && echo work >early && touch $BOT_LOG/begun && await never; [ $turn = restart ] && echo 1 >card-1.txt`)
	r.Workflow("mine", buildPhase)
	r.Amux("card", "start", r.Amux("card", "add", "A card"), "--workflow", "mine")
	r.Eventually("the agent has written its file", func() bool { return r.Exists(r.Root + "/begun") })
	r.Write(r.Dir+"/.amux/config.toml", "setup = 'echo secret >.env'\n")
	r.Amux("config", "trust")
	r.Crash(r.PaneProcess(r.Listed()[0].Pane))
	r.Is("the branch", filesOn(r, r.AwaitStep(1, board.Reviewed).Branch), "TODO.md card-1.txt early")
}

func TestAMoveEndsTheCheckOfThePhaseThatItLeaves(t *testing.T) {
	t.Parallel()
	r := flowing(t, buildPhase+"check = 'touch litter; echo $$ >$BOT_LOG/check; exec sleep 9999'\n"+reviewPhase, "")
	check := r.ProcessIn(r.Root + "/check")
	r.Amux("card", "move", "1", "next")
	r.Is("the branch", filesOn(r, r.AwaitStep(1, board.Reviewed).Branch), "TODO.md card-1.txt")
	r.Is("the check runs", check.Alive(), false)
}

func TestABlockKeepsItsWholeReason(t *testing.T) {
	t.Parallel()
	r := flowing(t, buildPhase, "await never")
	r.AwaitTurns(1, "build")
	reason := strings.Repeat("because ", 200) + "of this"
	r.Amux("card", "block", "1", reason)
	r.Says(r.History(1), reason)
}

func TestARefusedCleanLeavesTheAutopilotOn(t *testing.T) {
	t.Parallel()
	r := piloted(t, "echo work >draft; echo >$BOT_LOG/begun; await never", "")
	r.Amux("board", "--auto", "--workflow", "mine")
	r.AwaitFile(r.Root + "/begun")
	r.Fails("nothing was ended", "kw", "repo", "--clean")
	r.Is("cards at a time", r.JSON[[]ops.Wall]("board")[0].Jobs, ops.DefaultJobs)
}

func TestAnUnfinishedCopyIsNotShared(t *testing.T) {
	t.Parallel()
	r := rig.New(t).Flow("")
	r.Workflow("mine", buildPhase+"share = ['TODO.md']\n")
	find := func(pattern string) []string {
		found, _ := filepath.Glob(filepath.Join(r.State, pattern))
		return found
	}
	r.Amux("card", "start", r.Amux("card", "add", "A card"), "--workflow", "mine")
	r.AwaitStep(1, board.Reviewed)
	for _, shelf := range find("shared/*/mine") {
		r.Write(shelf+"/whole", "")
		r.Write(shelf+"/0123.amux-unfinished", "")
	}
	r.Amux("card", "start", r.Amux("card", "add", "Another"), "--workflow", "mine")
	r.AwaitStep(2, board.Reviewed)
	r.Is("whole copies", len(find("worktrees/repo/card-2/*/whole")), 1)
	r.Is("unfinished copies", len(find("worktrees/repo/card-2/*/*unfinished")), 0)
}
