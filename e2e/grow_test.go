package e2e

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"amux/agents"
	"amux/e2e/rig"
	"amux/events"
)

// picture draws the labels of shop's panes as they lie on the screen, with / between rows.
func picture(r *rig.Rig) string {
	r.T.Helper()
	const place = "#{p-4:pane_top} #{p-4:pane_left} #{@amux_label}"
	panes := strings.Split(r.Tmux("list-panes", "-t", "shop:task0", "-F", place), "\n")
	slices.Sort(panes)
	var out string
	for _, pane := range panes {
		f := strings.Fields(pane)
		out += map[bool]string{true: " / ", false: " "}[f[1] == "0"] + f[2]
	}
	return strings.TrimPrefix(out, " / ")
}

func spa(r *rig.Rig, args ...string) []events.Agent {
	r.T.Helper()
	return r.Spawn(append([]string{"spa", "shop", "task0"}, args...)...)
}

func TestAGridGrowsAndShrinksUnderAClient(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team := r.Team("bot:2")
	r.Terminal(60, 12, "amux attach").Shows(team[1].Label)
	r.Tmux("select-pane", "-t", team[1].Pane, ";", "resize-pane", "-Z", "-t", team[1].Pane)
	settled := func(want string) {
		t.Helper()
		r.Is("the grid", picture(r), want)
		r.Eventually("the window fits its terminal", func() bool { return r.Format("shop:task0", "#{window_width}x#{window_height}") == "60x11" })
		r.Is("the active pane", r.Format("shop:task0", "#{pane_id}"), team[1].Pane)
		for _, a := range r.Listed() {
			if a.Pane != "" {
				r.Is("the agent in "+a.Pane, r.Format(a.Pane, "#{@amux_name} #{@amux_label}"), a.Name+" "+a.Label)
			}
		}
	}
	third := spa(r, "-a", "bot")[0]
	settled("r0c0 r0c1 / r1c0")
	spa(r, "-a", "bot:4")
	settled("r0c0 r0c1 r0c2 / r1c0 r1c1 r1c2 / r2c0")
	r.Amux("ka", "@r2c0")
	r.Amux("ka", team[0].Name)
	settled("r0c1 r0c2 / r1c0 r1c1 r1c2")
	heir := spa(r, "-a", "bot")[0]
	settled("r0c0 r0c1 r0c2 / r1c0 r1c1 r1c2")
	r.Says(r.Amux("send", "@r0c0,"+third.Name, "hello"), "to "+heir.Name, "to "+third.Name)
}

func TestAnAddedAgentHasItsNameParentAndStart(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	parent := r.Team("codex")[0]
	r.Commit(parent.Worktree, "cart.go", "cart\n")
	r.Amux("integrate", "shop", "task0")
	r.Want(r.As(parent, "amux spa shop task0 -a claude --name Critic --role reviewer --prompt look"), 0, "Critic")
	critic := r.Agent("Critic")
	r.Is("parent, role, access", fmt.Sprint(critic.Parent, " ", critic.Role, " ", critic.Access), parent.Name+" reviewer read-only")
	r.Is("what was integrated", r.Read(critic.Worktree+"/cart.go"), "cart\n")
	r.Is("prompts", heard(r, critic), "look")

	r.Spawn("spg", "shop", "docs", "-a", "bot")
	for name, want := range map[string]string{"critic": "is taken", parent.Name: "is taken", "ALL": "means something else", "r0c1": "means something else", "a,b": "name", "../x": "name"} {
		r.Fails(want, "spa", "shop", "docs", "-a", "bot", "--name", name)
	}
	r.Fails("one name cannot serve 2", "spa", "shop", "docs", "-a", "bot:2", "--name", "twin")
	r.Fails("is taken", "spa", "shop", "docs", "-a", "bot", "-a", "bot", "--name", "twin")
	r.Amux("ka", "critic")
	r.Fails("is taken", "spa", "shop", "task0", "-a", "bot", "--name", "critic") // its branch is there
	r.Amux("spa", "shop", "docs", "-a", "bot", "--name", "critic")
	r.Says(r.Amux("send", "CRITIC", "the living one"), "delivered")
	r.Is("agents", len(r.Listed()), 4)
}

func TestAKilledSpaIsUndoneByTheNext(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	first := r.Team("bot")[0]
	args := []string{"spa", "shop", "task0", "-a", "bot", "--name", "late"}
	_, hook := r.SignalInHook(syscall.SIGKILL, "post-checkout", "true", args...)
	r.Crash(hook)
	r.Is("agents after the kill", len(r.Listed()), 1)
	late := r.Spawn(args...)[0]
	r.Whole(first, late)
	r.Is("the grid", picture(r), "r0c0 r0c1")
	r.Is("worktrees", r.Worktrees(), 3)
	r.Amux("send", "late", "hello")
}

func TestAGrownGridIsRestored(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	team := append(r.Team("claude:2"), spa(r, "-a", "claude:3", "--role", "planner")...)
	r.Amux("ka", team[1].Name)
	before := picture(r)
	r.CrashServer()
	r.Fails("amux restore shop task0", "spa", "shop", "task0")
	r.Amux("restore")
	r.Is("the grid", picture(r), before)
	r.Is("the one that was ended", r.Agent(team[1].Name).State, agents.Dead)
	r.Is("role", r.Reach(team[4].Name, agents.Idle).Role, "planner")
	r.Is("deliveries", strings.Count(r.Amux("send", "all", "back"), "delivered"), 4)
	r.Is("the next place", spa(r)[0].Label, team[1].Label)
}

func TestAnAgentEndsOnlyItsOwnLine(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	team := r.Team("claude", "codex")
	r.Want(r.As(team[0], "amux spa shop task0 -a codex --name child"), 0)
	child := r.Agent("child")
	r.Want(r.As(child, "amux spa shop task0 --name grandchild"), 0)
	for _, command := range []string{"ka " + team[0].Name, "ka " + team[1].Name} {
		r.Want(r.As(child, "amux "+command), 1, "only itself and those that it started")
	}
	r.Want(r.As(team[0], "amux kw shop"), 1, "only itself and those that it started")
	r.Want(r.As(team[0], "amux ka grandchild"), 0, "ended grandchild")
	for _, a := range []events.Agent{child, team[0]} { // through a channel, and directly
		process := r.PaneProcess(a.Pane)
		r.Start(a, "amux ka "+a.Name)
		r.Eventually(a.Name+" has ended itself", func() bool { return !process.Alive() && r.Agent(a.Name).Pane == "" })
	}
	r.Is("the grid", picture(r), "r0c1")
	r.Is("restore", r.Amux("restore"), "nothing to restore")
}

func TestAnEndedAgentsWorkIsKeptAndLeftOut(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team := r.Team("bot:2")
	gone, last := team[0], team[1]
	r.Commit(gone.Worktree, "gone.txt", "x\n")
	r.Commit(last.Worktree, "last.txt", "x\n")
	r.Write(gone.Worktree+"/draft.txt", "x\n")
	merged := func() string { return r.Git("diff", "--name-only", "main", "amux/shop/task0/integration") }
	r.Says(r.Amux("ka", gone.Name), gone.Branch)
	r.Want(r.Try("integrate", "shop", "task0"), 0, "left out", gone.Name)
	r.Is("merged", merged(), "last.txt")
	r.Fails("draft.txt", "kg", "shop", "task0", "--clean")

	r.Amux("ka", last.Name)
	r.Is("agents", len(r.Listed()), 0)
	r.Fails("amux spw", "spa", "shop", "task0", "-a", "bot")
	r.Amux("integrate", "shop", "task0", "--agent", gone.Name)
	r.Is("merged", merged(), "gone.txt\nlast.txt")
	r.Fails("draft.txt", "kw", "shop", "--clean")
	r.Says(r.Amux("kw", "shop", "--clean", "--force"), "saved the work of "+gone.Name)
}

func TestAWorkspaceWithOnlyAnAutopilotCanBeRestoredAndEnded(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	r.Amux("note", "--pin", "--workspace", "shop", "Prices are cents")
	r.Amux("board", "--auto")
	r.Is("restore", r.Amux("restore", "shop"), "nothing to restore")
	r.Want(r.Try("kw", "shop"), 0, "turned the autopilot off")
	r.Fails("not found", "restore", "nowhere")
}

func TestEndingAnAgentOfALostGridSparesTheRest(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team := r.Team("bot:2")
	r.Amux("send", "--quiet", team[1].Name, "kept")
	r.Crash(r.Controller()) // so that ka is the first to notice
	r.CrashServer()
	r.Amux("ka", team[0].Name)
	r.Amux("restore")
	r.Is("its pane has the other's old id", r.Agent(team[1].Name).Pane, team[0].Pane)
	r.Amux("ka", team[0].Name)
	r.Amux("send", team[1].Name, "still there?")
	r.Is("undelivered", len(r.Messages("--status", "undelivered")), 0)
}

func TestALabelMeansTheAgentThatHasThePlace(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team, _ := committedTeam(r, 2)
	r.Amux("ka", team[1].Name)
	newer := spa(r, "-a", "cat")[0]
	r.Commit(newer.Worktree, "newer", "x")
	r.Says(r.Amux("diff", "shop", "task0", "--agent", team[1].Label), "b/newer")
	r.Fails("not found", "integrate", "shop", "task0", "--agent", "")
}
