package e2e

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"amux/agents"
	"amux/e2e/rig"
	"amux/events"
	"amux/ops"
)

// asksForInput does what an agent's hook would.
func asksForInput(r *rig.Rig, a events.Agent, detail string) {
	r.T.Helper()
	r.Amux("event", "emit", "notify", "--pane", a.Pane, "--detail", detail)
}

func chosen(a events.Agent) string { return "▶ " + a.Name + " " }

func viewing(r *rig.Rig, a events.Agent) {
	r.T.Helper()
	r.Eventually("the terminal is on "+a.Name, func() bool { return r.Tmux("list-clients", "-F", "#{pane_id}") == a.Pane })
}

func TestMonitorFollowsStatesAndKeysAndTypesNothing(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team := r.Team("bot:4")
	// With an hour's interval, only events can refresh it.
	term := r.Terminal(80, 24, "amux monitor -i 3600000")
	term.Shows("4 agents", "4 idle", "shop", "task0", chosen(team[0]), "q quit")
	asksForInput(r, team[1], "May I?")
	asksForInput(r, team[3], "And I?")
	term.Shows("2 needs-input", "2 idle")
	for _, step := range []struct {
		key string
		to  int
	}{{"n", 1}, {"n", 3}, {"Tab", 1}, {"j", 2}, {"Down", 3}, {"k", 2}, {"Up", 1}, {"G", 3}, {"g", 0}} {
		term.Press(step.key)
		term.Shows(chosen(team[step.to]))
	}
	term.Press("-l", "\x1b[<65;5;5M") // the wheel
	term.Shows(chosen(team[1]))
	term.Press("-l", "\x1b[<0;8;7M\x1b[<0;8;7m") // a click
	term.Shows(chosen(team[2]))

	term.Press("/", "and i?")
	term.Shows(chosen(team[3]))
	term.Press("q")
	term.Shows("No agent matches")
	term.Press("Escape")
	term.Shows("q quit", "task0")
	term.Press("?")
	term.Shows("back to this monitor")
	term.Press("x")
	term.Shows("q quit")
	term.Press("q")
	term.Shows("[exit 0]")
	for _, a := range team {
		r.Amux("event", "emit", "stop", "--pane", a.Pane)
		r.Amux("send", a.Name, "first")
		r.Is("all that was typed into "+a.Name, strings.Join(r.Bodies(a), "|")+fmt.Sprint(r.Prompts(a.Name)[0][0] == '['), "firsttrue")
	}
}

func TestMonitorShowsWorkAndTheLiveScreen(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Team("bot")[0]
	r.Write(filepath.Join(a.Worktree, "draft"), "x")
	term := r.Terminal(200, 60, "amux monitor -i 50")
	term.Shows("±1")
	r.Amux("note", "--pane", a.Pane, "Totals are in cents")
	term.Shows("Totals are in cents")
	r.Amux("send", a.Name, `SH: git add . && git commit -qm work && touch a b && printf '\033[31m%s\033[0m\n' 買い物-$((6*7))`)
	term.Shows("↑1 ±2", "買い物-42")
	r.Says(term.Tmux("capture-pane", "-p", "-e"), "\x1b[31m買い物-42")
	r.Occupy(a)
	r.Amux("send", "--no-wait", a.Name, "later")
	term.Shows("»1", "1 busy", "later")

	term.Resize(80, 24)
	r.Eventually("the footer is on the last line", func() bool {
		lines := strings.Split(term.Screen(), "\n")
		return len(lines) == 24 && strings.Contains(lines[23], "q quit") && strings.Contains(lines[0], "1 agent")
	})
	plain := r.Terminal(200, 60, "NO_COLOR=1 amux monitor")
	plain.Shows("買い物-42", chosen(a))
	if screen := plain.Tmux("capture-pane", "-p", "-e"); regexp.MustCompile(`\x1b\[([0-9;]*;)?[349][0-8][;m]`).MatchString(screen) {
		t.Errorf("colour under NO_COLOR: %q", screen)
	}
}

func TestMonitorGoesToAPaneAndBack(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team := r.Team("bot:2")
	other := r.Spawn("spw", "manual", "-a", "bot")[0]
	r.Reach(other.Name, agents.Idle)
	term := r.Terminal(120, 30, "amux monitor")
	term.Shows(chosen(team[0]))
	term.Press("j", "Enter")
	viewing(r, team[1])
	term.Flashed("C-b d goes back")
	term.Press("C-b", "d")
	term.Shows(chosen(team[1]), "q quit")

	// The popup closes once it has gone somewhere.
	term.Press("Enter")
	viewing(r, team[1])
	term.Press("C-b", "a")
	term.Shows("q quit")
	term.Press("G", "Enter")
	viewing(r, other)
	term.Lacks("q quit")
	term.Shows("0 busy, 3 idle")

	// One in a pane stays.
	r.Tmux("new-window", "-t", "manual:", "amux monitor")
	term.Shows(chosen(team[0]), "q quit")
	term.Press("Enter")
	viewing(r, team[0])
	term.Flashed("C-b a opens the monitor, C-b b the board")
	r.Eventually("the monitor is drawn again", func() bool { return strings.Contains(r.Screen("manual:"), "q quit") })

	term.Press("C-b", "N")
	term.Flashed("No agent needs input")
	r.Configure("alerts.enabled = false")
	asksForInput(r, team[1], "May I?")
	asksForInput(r, other, "And I?")
	term.Shows("2 needs-input: C-b N")
	for _, next := range []events.Agent{team[1], other, team[1]} {
		term.Press("C-b", "N")
		viewing(r, next)
	}
}

func TestMonitorOutlivesTheServer(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	term := r.Terminal(80, 24, "amux monitor -i 50")
	term.Shows("No agents are running", "amux spw")
	term.Press("j", "Enter", "n")
	term.Shows("No agent needs input")
	a := r.Team("bot")[0]
	term.Shows(chosen(a), "1 idle")
	term.Press("Enter")
	viewing(r, a)
	r.CrashServer()
	term.Shows("1 dead", "amux restore")
	term.Press("Enter")
	term.Shows("has no pane any more")
	r.Amux("restore")
	term.Shows("1 idle")
	term.Press("C-c")
	term.Shows("[exit 0]")
}

func TestMonitorShowsEscapeSequencesAsText(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Team("bot")[0]
	const hostile = "\x1b]2;taken\a\x1b[2J"
	asksForInput(r, a, "detail"+hostile+"\nend")
	r.Amux("note", "--pane", a.Pane, "note"+hostile+"\nend")
	term := r.Terminal(200, 30, "amux monitor")
	screen := term.Shows("q quit")
	frame := r.Amux("monitor")
	for _, got := range []string{screen, frame} {
		for _, what := range []string{"detail", "note"} {
			if !regexp.MustCompile(what + `\S*\]2;taken\S*\[2J end`).MatchString(got) {
				t.Errorf("the %s is not spelled out in:\n%s", what, got)
			}
		}
	}
	if strings.ContainsAny(frame, "\x1b\a") || term.Tmux("display", "-p", "#{pane_title}") == "taken" {
		t.Errorf("a sequence got through: %q", frame)
	}
	r.Is("the agent in --json", r.JSON[ops.OverviewResult]("monitor").Agents[0].Name, a.Name)
}

func TestMonitorCallsDoNotGrowWithAgents(t *testing.T) {
	t.Parallel()
	calls := func(count int) (frame string) {
		r := rig.New(t)
		team := r.Team(fmt.Sprint("bot:", count))
		r.Controller()
		log, counted := filepath.Join(r.Root, "calls"), r
		for _, name := range []string{"tmux", "git"} {
			path, _ := exec.LookPath(name)
			counted = r.WithPrograms(name, fmt.Sprintf(`echo %s >>%s; exec %s "$@"`, name, log, path))
		}
		screen := counted.Amux("monitor")
		for _, a := range team {
			r.Says(screen, a.Name+" ", fmt.Sprint(count, " idle"), "└ task0")
		}
		frame = r.Read(log)

		term := counted.Terminal(80, 24, "amux monitor -i 10")
		term.Shows("q quit")
		r.Eventually("it has refreshed often", func() bool { return strings.Count(r.Read(log), "tmux") > 40 })
		if n := strings.Count(r.Read(log), "git"); n > 3 {
			t.Errorf("git ran %d times for one selected row of %d", n, count)
		}
		return frame
	}
	if few, many := calls(1), calls(12); few != many || few == "" {
		t.Errorf("a frame of 1 agent ran %q, and of 12 %q", few, many)
	}
}

func TestG5MonitorLocksNoCommitOut(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Team(rig.Remote, "bot")[0]
	term := r.Terminal(120, 30, "amux monitor -i 10")
	term.Shows(chosen(a))
	// Each turn's end, and each return of the selection, has the worktree looked at.
	job := r.Start(a, `for i in $(seq 200); do
		echo $i >TODO.md && git add TODO.md && git commit -qm $i || exit
		[ $((i % 10)) != 0 ] || { amux event emit busy; amux event emit stop; } </dev/null
	done`)
	r.Eventually("the commits are made", func() bool { term.Press("j", "k"); return job.SoFar().Code >= 0 })
	r.Want(job.Wait(), 0)
	term.Shows("↑200")
}

func TestPeekPrintsTheScreenAndItsHistory(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Spawn("spw", "shop", "-a", "seq 300; "+rig.Sleeper)[0]
	r.Eventually("it has printed", func() bool { return strings.HasSuffix(r.Amux("peek", a.Name), "299\n300") })
	r.Is("the last lines", r.Amux("peek", a.Pane, "-n", "2"), "299\n300")
	r.Is("the screen has history", slices.Contains(strings.Fields(r.Amux("peek", a.Name)), "101"), false)
	r.Is("the first of 200", strings.Fields(r.JSON[ops.PeekResult]("peek", a.Name, "-n", "200").Screen)[0], "101")
	r.Fails("not found", "peek", "nobody")
	r.CrashServer()
	r.Fails("no pane", "peek", a.Name)
}

func TestMonitorShowsRolesCardsAndAgentsFromOutside(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Team(rig.Remote)[0]
	r.Amux("card", "add", "Total the cart", "--to", a.Name)
	r.Want(r.As(a, "amux card pick 1 && amux team focus"), 0)
	outsideHost(r, "--role", "lead").context()
	term := r.Terminal(160, 30, "amux monitor")
	term.Shows("#1 focus", "#1 Total the cart", "(outside)", "◇ joined", "mcp:", "lead")
	term.Press("/", "lead", "Enter", "Enter")
	term.Shows("runs outside amux and has no pane")
}

func TestMonitorTellsAgentsOfOneNameApart(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	var critics []events.Agent
	for _, workspace := range []string{"shop", "blog"} {
		r.Spawn("spw", workspace, "-a", "cat")
		critics = append(critics, r.Spawn("spa", workspace, "task0", "--name", "critic", "-a", "echo drawn in "+workspace+"; exec cat")...)
	}
	term := r.Terminal(120, 30, "amux monitor")
	term.Shows("4 agents")
	term.Press("j")
	term.Shows("▶ critic", "drawn in shop")
	term.Press("j", "j")
	term.Shows("▶ critic", "drawn in blog")
	term.Press("Enter")
	viewing(r, critics[1])
}
