package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"amux/board"
	"amux/e2e/rig"
)

// piloted has a workflow of one phase, and these cards: each is the flags of its `card add`.
func piloted(t *testing.T, script string, cards ...string) *rig.Rig {
	t.Helper()
	r := rig.New(t).Flow(script)
	r.Workflow("mine", buildPhase)
	for i, flags := range cards {
		r.Amux(append([]string{"card", "add", fmt.Sprint("Card ", i+1)}, strings.Fields(flags)...)...)
	}
	return r
}

func TestTheAutopilotKeepsToOrderJobsClaimsAndDependencies(t *testing.T) {
	t.Parallel()
	r := piloted(t, "ls >$BOT_LOG/saw.$card; await go$card", "--paths cart/**", "--paths cart/total.go", "", "--after 1 --after 3", "", "--type milestone")
	main := r.Git("rev-parse", "main")
	r.Amux("board", "--auto", "-j", "2", "--workflow", "mine")
	r.AwaitTurns(1, "build")
	r.AwaitTurns(3, "build")
	for _, step := range [][2]int{{3, 5}, {1, 2}, {5, 4}} {
		r.Is("the step of a card that must wait", r.Tiles()[step[1]].Step, "")
		r.Open(fmt.Sprint("go", step[0]))
		r.AwaitTurns(step[1], "build")
	}
	r.Amux("board", "--auto=false")
	r.Amux("card", "add", "Too late")
	r.Open("go2")
	r.Open("go4")
	r.AwaitStep(4, board.Reviewed)
	r.AwaitNoServer()
	r.Is("the cards that ran", len(r.AllTurns()), 5)
	r.Is("what card 4 started from", r.Read(r.Root+"/saw.4"), "TODO.md\ncard-1.txt\ncard-3.txt\n")
	r.Is("the main line", r.Git("rev-parse", "main"), main)
	r.Amux("kw", "repo", "--clean")
	r.Is("worktrees", r.Worktrees(), 0)
}

func TestDependenciesThatConflictCallAPerson(t *testing.T) {
	t.Parallel()
	r := piloted(t, "echo $card >TODO.md", "", "", "--after 1 --after 2")
	r.Amux("board", "--auto", "--workflow", "mine")
	r.Says(r.AwaitStep(3, board.Stopped).Escalation, "amux/repo/card-2/integration", "conflict in TODO.md")
	r.Is("its turns", r.Turns(3), "")

	// Merging one sends the other back to its agent, after which they agree.
	r.Write(r.Root+"/script", "echo $card >TODO.md; git add TODO.md")
	r.Git("merge", "--quiet", r.Tiles()[1].Branch)
	r.AwaitTurns(2, "build mend")
	r.AwaitStep(2, board.Reviewed)
	r.Amux("card", "start", "3")
	r.AwaitStep(3, board.Reviewed)
}

func TestAConflictWithTheBaseGoesBackToTheAgent(t *testing.T) {
	t.Parallel()
	r := piloted(t, `case $turn in
build) await go; echo mine >TODO.md ;;
mend) grep -q '<<<<<<<' TODO.md && echo both $nth >TODO.md && git add TODO.md ;;
esac`, "")
	r.Amux("board", "--auto", "--workflow", "mine")
	r.AwaitTurns(1, "build")
	r.Commit(r.Dir, "other", "")
	for i, turns := range []string{"build mend", "build mend mend"} { // as it lands, and then in review
		r.Commit(r.Dir, "TODO.md", fmt.Sprintln("theirs", i))
		main := r.Git("rev-parse", "main")
		r.Open("go")
		r.AwaitTurns(1, turns)
		card := r.AwaitStep(1, board.Reviewed)
		r.Says(r.LastPrompt(1, "mend"), "conflict in TODO.md with main")
		r.Is("the file", r.Git("show", card.Branch+":TODO.md"), fmt.Sprint("both ", i+1))
		r.Is("the forecast and the main line", card.Forecast+r.Git("rev-parse", "main"), "clean"+main)
		r.Is("its diff has the base's work", strings.Contains(r.Amux("diff", "repo", "card-1", "--stat"), "other"), false)
	}
	r.Git("merge", "--quiet", r.Tiles()[1].Branch)
	r.Eventually("the board says so", func() bool { return r.Tiles()[1].Forecast == "merged" })
}

func TestAMergeThatIsCutOffIsBegunAgain(t *testing.T) {
	t.Parallel()
	r := piloted(t, `case $turn in
build) await go; echo mine >TODO.md ;;
mend) git rev-parse -q --verify MERGE_HEAD >$BOT_LOG/merging; echo both >TODO.md; git add TODO.md ;;
esac`, "--workflow mine")
	r.Amux("card", "start", "1")
	r.AwaitTurns(1, "build")
	r.Commit(r.Dir, "TODO.md", "theirs\n")
	r.Commit(r.Dir, "other", "")
	r.Hook("post-index-change", stallMerge)
	r.Open("go")
	r.ProcessIn(r.Root + "/hook")
	r.Crash(r.Controller())
	r.AwaitStep(1, board.Reviewed)
	r.Is("the turns", r.Turns(1), "build mend")
	r.Is("what it was merging", r.Read(r.Root+"/merging"), r.Git("rev-parse", "main")+"\n")
}

func TestABranchThatFailsTheQueuesCheckStopsAtItsLanding(t *testing.T) {
	t.Parallel()
	r := piloted(t, "", "--workflow mine")
	r.Workflow("mine", "returns = 1\n"+buildPhase+reviewPhase)
	r.Configure("check = 'test ! -e card-1.txt -o -e $BOT_LOG/green'\n" + r.Read(r.Home+"/.config/amux/config.toml"))
	r.Amux("card", "start", "1")
	r.Says(r.AwaitStep(1, board.Stopped).Escalation, "its branch does not land")
	r.Open("green")
	r.Amux("card", "start", "1")
	r.AwaitStep(1, board.Reviewed)
	r.Says(r.LastPrompt(1, "mend"), "the check fails")
	r.Is("the turns", r.Turns(1), "build review mend mend") // the queue tells of the last failure too
	r.Is("who mended it", r.AllTurns()[2].Provider, "one")
}

func TestABrokenSetupDoesNotUseUpTheBoard(t *testing.T) {
	t.Parallel()
	r := piloted(t, "", "", "", "", "", "")
	r.Workflow("mine", "setup = 'test -e $BOT_LOG/mended'\n"+buildPhase)
	r.Amux("board", "--auto", "-j", "1", "--workflow", "mine")
	r.AwaitStep(4, board.Stopped)
	r.Amux("board", "--auto=false")
	r.Is("the fifth card's step", r.Tiles()[5].Step, "")
	r.Amux("board", "--auto", "--workflow", "mine")
	r.Open("mended")
	r.Amux("card", "start", "1")
	r.AwaitStep(5, board.Reviewed)
}

func TestAnIdleAutopilotWakesNobody(t *testing.T) {
	t.Parallel()
	r := piloted(t, "[ $card = 3 ] && await never", "", "--workflow manual", "--paths a", "--paths a", "")
	gone := r.Workflow("gone", buildPhase)
	r.Amux("card", "edit", "5", "--workflow", "gone")
	r.Remove(gone)
	r.Amux("board", "--auto", "-j", "4", "--workflow", "mine")
	r.AwaitStep(1, board.Reviewed)
	r.AwaitStep(2, board.Gated)
	r.AwaitTurns(3, "build")
	r.AwaitEscalation(5, "is not a workflow")
	bell := r.Changes()
	r.Eventually("a whole round of its clocks passes without a ring", func() bool {
		select {
		case <-bell.C:
			return false
		case <-time.After(6 * time.Second):
			return true
		}
	})
}

func TestTwentyCardsFinishWhileTheControllerIsKilled(t *testing.T) {
	t.Parallel()
	const cards, jobs = 20, 4
	random := rand.New(rand.NewPCG(*killSeed, 8))
	r := piloted(t, `[ $turn = plan ] && ls >$BOT_LOG/saw.$card
[ $turn$nth$((card % 5)) = review10 ] && { echo "VERDICT: changes"; exit; }`)
	r.Workflow("mine", "setup = 'touch made'\n[[phase]]\nname = 'plan'\nprompt = 'Plan'\n"+buildPhase+"check = 'touch checked; test -e card-{id}.txt'\n"+reviewPhase)
	after := map[int][]int{}
	for card := 1; card <= cards; card++ {
		args := []string{"card", "add", fmt.Sprint("Card ", card)}
		for _, earlier := range random.Perm(card - 1)[:min(card-1, random.IntN(3))] {
			after[card], args = append(after[card], earlier+1), append(args, "--after", strconv.Itoa(earlier+1))
		}
		r.Amux(args...)
	}
	r.Amux("board", "--auto", "-j", strconv.Itoa(jobs), "--workflow", "mine")

	// Each life of the controller may be longer than the last unless a turn began in it, so a slow machine gets there too.
	kills, longest := 0, time.Duration(0)
	for reviewed, turns := 0, 0; reviewed < cards; kills++ {
		if longest += 400 * time.Millisecond; len(r.AllTurns()) > turns {
			turns, longest = len(r.AllTurns()), 800*time.Millisecond
		}
		if longest > 15*time.Second {
			t.Fatalf("no progress:\n%s", r.Amux("board"))
		}
		controller := r.Controller()
		time.Sleep(time.Duration(random.Int64N(int64(longest))))
		r.Crash(controller)
		running := 0
		reviewed = 0
		for id, tile := range r.Tiles() {
			if tile.Escalation != "" {
				t.Fatal(r.History(id))
			} else if tile.Step == board.Reviewed {
				reviewed++
			} else if tile.Phase != "" {
				running++
			}
		}
		r.Is("more cards run than there are jobs", running > jobs, false)
	}
	t.Logf("the controller was killed %d times", kills)
	for card, tile := range r.Tiles() {
		want, work := "plan build review", "1"
		if card%5 == 0 {
			want, work = want+" build review", "1\n2"
		}
		if r.Turns(card) != want || strings.Count(r.History(card), " began with ") != len(strings.Fields(want)) {
			t.Fatalf("want the turns %s, got %s:\n%s", want, r.Turns(card), r.History(card))
		}
		r.Is("the work", r.Git("show", fmt.Sprintf("%s:card-%d.txt", tile.Branch, card)), work)
		r.Is("it has what no agent wrote", slices.ContainsFunc(strings.Fields(filesOn(r, tile.Branch)), func(f string) bool { return f == "made" || f == "checked" }), false)
		for _, earlier := range after[card] {
			r.Says(r.Read(fmt.Sprintf("%s/saw.%d", r.Root, card)), fmt.Sprintf("card-%d.txt", earlier))
		}
	}
	r.Is("branches and worktrees", [2]int{len(r.Branches()), r.Worktrees()}, [2]int{2 * cards, 2 * cards})
	r.Amux("board", "--auto=false")
	r.AwaitNoServer()
}

var killSeed = flag.Uint64("kill.seed", 1, "the seed of the cards' dependencies and the controller's deaths")
