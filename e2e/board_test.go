package e2e

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"amux/agents"
	"amux/board"
	"amux/e2e/rig"
	"amux/ops"
)

// gatedBoard has a workflow whose phases, build and review, only a person ends.
func gatedBoard(t *testing.T) *rig.Rig {
	r := rig.New(t)
	r.Configure("workflow = 'gated'\nalerts.enabled = false")
	phase := func(name string) string {
		return fmt.Sprintf("[[phase]]\nname = %q\nagent = %q\ngate = 'person'\n", name, rig.Remote)
	}
	r.Workflow("gated", phase("build")+phase("review"))
	return r
}

// tileIn waits until the first card is in a column, and passes a test there.
func tileIn(r *rig.Rig, column ops.Column, passes func(ops.Tile) bool) (found ops.Tile) {
	r.T.Helper()
	r.Eventually("the card is in "+column.Name, func() bool {
		columns := r.JSON[[]ops.Wall]("board")[0].Columns
		cards := columns[slices.IndexFunc(columns, column.Is)].Cards
		i := slices.IndexFunc(cards, func(t ops.Tile) bool { return t.ID == 1 && passes(t) })
		if i >= 0 {
			found = cards[i]
		}
		return i >= 0
	})
	return found
}

func atGate(t ops.Tile) bool { return t.Step == board.Gated && t.State == agents.Idle }

func TestBoardAddsEditsAndFinishesCards(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithPrograms("editor", `printf 'New body: '; read -r words; [ "$words" != fail ] && echo "$words" >>"$2"`)
	term := r.Terminal(80, 24, "EDITOR='editor --wait' amux board")
	term.Shows("There are no cards yet", "autopilot off")
	term.Press("j", "l", "s", "d", "Enter", "a", "Total the kart", "Left", "Left", "Left", "BSpace", "c", "Enter")
	term.Shows("▶ #1 Total the cart", "todo 1", "plan", "build", "your review", "Added #1")
	term.Press("a", strings.Repeat("long ", 70), "Enter")
	term.Shows("the limit is 300", "long long")
	term.Press("C-u", "買い物かご", "Enter")
	term.Shows("▶ #2 買い物かご")
	term.Press("e", "C-w", "Show the total", "Enter")
	term.Shows("▶ #2 Show the total")

	for _, step := range [][2]string{{"fail", "failed (sh: exit status 1)"}, {"In euros", "Changed the body"}} {
		term.Press("E")
		r.Eventually("the editor asks", func() bool { return strings.HasSuffix(strings.TrimSpace(term.Screen()), "New body:") })
		term.Press(step[0], "Enter")
		term.Shows(step[1])
	}
	term.Press("Enter")
	term.Shows("card #2", "In euros", "esc back")
	term.Press("c", "Round once", "Enter")
	term.Shows("history", "  Round once", "Commented on #2")
	r.Amux("card", "comment", "2", "From elsewhere")
	term.Shows("From elsewhere")
	term.Press("q", "d")
	term.Shows("#2 has no branch")
	term.Press("m", "Tab", "Enter")
	term.Shows("is in no workflow")
	term.Press("C-c", "x", "n", "k", "x", "y")
	term.Shows("done 1", "todo 1", "▶ #1")
	r.Is("the other card", r.JSON[board.Card]("card", "show", "2").Status, board.Todo)
	term.Press("u", "y")
	term.Shows("todo 2")

	term.Press("/", "SHOW", "Enter")
	term.Shows("todo 1", "▶ #2", "esc clear")
	term.Press("/", "q")
	term.Shows("No card matches")
	term.Press("Escape")
	term.Shows("todo 2")
	term.Press("-l", "\x1b[<0;8;8M\x1b[<0;8;8m") // a click
	term.Shows("▶ #2")
	term.Press("?")
	term.Shows("in $EDITOR", "conflicts, or blocked")
	term.Press("q", "q")
	term.Shows("[exit 0]")
}

func TestBoardTakesACardThroughItsPhases(t *testing.T) {
	t.Parallel()
	r := gatedBoard(t)
	r.Amux("card", "add", "Total the cart")
	r.Amux("card", "add", "Show it", "--after", "1")
	term := r.Terminal(120, 36, "amux board")
	term.Shows("▶ #1", "after #1")
	term.Press("s")
	a := r.Agent(tileIn(r, ops.Column{Name: "build", Phase: true}, atGate).Assignee)
	term.Shows("build 1", "▶ #1", "idle "+a.Name, "yours to move")
	r.Want(r.As(a, `printf 'sum(items)%150s' far >cart.js && git add . && git commit -qm Cart && echo answer-$((6*7)) >/dev/tty`), 0)
	term.Press("p")
	term.Shows(a.Name+"'s screen", "answer-42")
	term.Press("p", "d")
	term.Shows("+sum(items)")
	term.Press("o")
	viewing(r, a)
	term.Press("C-b", "b") // the popup closes once it has gone somewhere
	term.Shows("┌", "your review", "▶ #1")
	term.Press("o")
	term.Lacks("┌")
	term.Press("C-b", "d")
	term.Shows("+sum(items)")

	term.Press("q", "m", "Tab", "Enter")
	tileIn(r, ops.Column{Name: "review", Phase: true}, atGate)
	term.Shows("  review 1")
	r.Says(r.Amux("board"), "\nreview (1)\n  #1 Total the cart")
	term.Press("m", "end Looks right", "Enter")
	tileIn(r, ops.Column{Name: "review"}, func(t ops.Tile) bool { return t.Step == board.Reviewed })
	term.Shows("your review 1", "merges cleanly", "builds on #1")
	term.Press("d")
	term.Shows("integration", "+sum(items)")
	term.Press("Right")
	term.Shows(" far")
}

func TestBoardTurnsTheAutopilotOnAndSaysWhatHoldsItUp(t *testing.T) {
	t.Parallel()
	r := gatedBoard(t)
	r.Amux("card", "add", "First", "--paths", "cart/**")
	r.Amux("card", "add", "Second", "--paths", "cart/total.js")
	term := r.Terminal(80, 24, "amux board")
	term.Shows("autopilot off")
	term.Press("A", "x", "Enter")
	term.Shows("is not a number of cards")
	term.Press("C-u", "1", "Enter")
	term.Shows("autopilot on, 1 of 1 running", "every job is taken")

	// In a terminal too, the flag only sets it and prints.
	r.Terminal(100, 24, "amux board --auto -j 2").Shows("repo: autopilot on, 1 of 2 running", "#2 Second", "[exit 0]")
	term.Shows("the paths of the ready cards are claimed")
	r.Amux("card", "edit", "2", "--after", "1")
	term.Shows("the cards to do wait for others")
	r.Amux("team", "off")
	term.Shows("teamwork is off")
	r.Amux("team", "on")

	tileIn(r, ops.Column{Name: "build", Phase: true}, atGate)
	r.Amux("card", "block", "1", "Which currency?")
	term.Shows("1 card for you")
	term.Press("n")
	term.Shows("▶ #1", "Which currency?")
	r.Says(r.Amux("monitor"), "1 card for you")
	term.Press("A")
	term.Shows("autopilot off")
	r.Says(r.Amux("board", "--auto=false"), "repo: autopilot off\n", "needs you: user is blocked: Which currency?")
}

func TestBoardSaysWhenTheAutopilotHasLostItsServer(t *testing.T) {
	t.Parallel()
	r := gatedBoard(t)
	r.Amux("card", "add", "Version two", "--type", "milestone")
	const waiting = "repo: autopilot on, 0 of 2 running; no card is ready\n"
	r.Says(r.Amux("board", "--auto"), waiting)
	r.CrashServer()
	r.Eventually("the board says so", func() bool { return strings.Contains(r.Amux("board"), "tmux has stopped") })
	r.Says(r.Amux("board", "--auto"), waiting)
}

func TestScreensAreWokenWhenTheServerDies(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Team("bot")
	serving := func() bool { return r.Ringing(ops.ControllerName("")) }
	r.Eventually("the controller serves", serving)
	changes := r.Changes()
	r.CrashServer()
	r.Eventually("a ring that finds the controller gone", func() bool {
		select {
		case <-changes.C:
			return !serving()
		default:
			return false
		}
	})
}

func TestBoardShowsEveryWorkspaceOutsideARepository(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Says(r.In(r.Root).Try("board").Err, "no cards")
	r.Amux("card", "add", "Total the cart")
	other := r.In(r.NewRepo("manual"))
	other.Amux("card", "add", "Write the guide")
	r.Is("a repository's own", other.Amux("board"), "manual: autopilot off\n\ntodo (1)\n  #2 Write the guide")
	r.Says(r.In(r.Root).Amux("board"), "repo: autopilot off", "manual: autopilot off")
	r.Terminal(80, 24, "amux board nowhere").Shows("not found", "[exit 1]")

	term := r.Terminal(80, 24, "cd "+r.Root+" && amux board")
	term.Shows("2 workspaces", "todo 2", "in repo", "in manual")
	term.Press("j", "a", "Check the links", "Enter")
	term.Shows("▶ #3", "manual: autopilot off")
	r.Says(other.Amux("board"), "#3 Check the links")
}

func TestBoardShowsOddTextAsTextAndPrintsItWhole(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	long := strings.Repeat("買い物 ", 25) + "end"
	r.Amux("card", "add", "a\x1b]2;taken\a\x1b[2J\u202eb", "--body", "c\x1b[2J\td\u202e")
	r.Amux("card", "add", long)
	printed := r.Amux("board")
	r.Says(printed, `#1 a]2;taken[2J\u202eb`, "#2 "+long)
	term := r.Terminal(80, 24, "NO_COLOR=1 amux board")
	term.Shows(`▶ #1 a]2;taken[2J\u202eb`, "#2 買い物")
	if screen := term.Tmux("capture-pane", "-p", "-e"); regexp.MustCompile(`\x1b\[([0-9;]*;)?[349][0-8][;m]`).MatchString(screen) {
		t.Errorf("colour under NO_COLOR: %q", screen)
	}
	term.Press("Enter")
	term.Shows(`c[2J    d\u202e`)
}

func TestBoardAddsToTheWorkspaceOnScreenWhenAnotherHasItsName(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Amux("card", "add", "The first")
	r.In(r.NewRepo("other")).Spawn("spw", "repo", "-a", "cat")
	term := r.In(r.Home).Terminal(120, 30, "amux board")
	term.Shows("The first")
	term.Press("a", "Another", "Enter")
	term.Shows("Added #2")
	r.Says(r.Amux("card", "list"), "The first", "Another")
}
