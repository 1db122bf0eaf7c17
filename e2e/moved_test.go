package e2e

import (
	"testing"

	"amux/e2e/rig"
)

// What a person does to amux's panes behind its back.

func TestAPaneThatIsBrokenOutStaysInItsTask(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team := r.Team("bot:2")
	r.Tmux("break-pane", "-d", "-s", team[1].Pane)
	r.Amux("ka", team[0].Name)
	r.Amux("send", team[1].Name, "still there?")
	added := spa(r, "-a", "bot")[0]
	r.Is("the new agent's window", r.Format(added.Pane, "#{window_id}"), r.Format(team[1].Pane, "#{window_id}"))
}

func TestAPaneThatJoinsAnotherWindowStaysInItsTask(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	host := r.Team("bot")[0]
	moved := r.Spawn("spw", "blog", "-a", "bot")[0]
	r.Tmux("join-pane", "-d", "-s", moved.Pane, "-t", host.Pane)
	r.Is("gc", r.Amux("gc"), "nothing to remove")
	r.Fails("is running", "spw", "blog", "-a", "cat")
	r.Spawn("spg", "blog", "more", "-a", "cat")
	spa(r, "-a", "bot")
	r.Amux("kw", "shop", "--clean")
	r.Spawn("spw", "shop", "-a", "cat")
	r.Amux("kw", "shop", "--clean")
	r.Amux("send", moved.Name, "still there?")
	r.Whole(moved)
	r.Amux("kw", "blog", "--clean")
	r.Is("worktrees", r.Worktrees(), 0)
}

func TestASecondViewOfASessionLeavesItsGridInOrder(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Team("bot:4")
	r.Tmux("new-session", "-d", "-s", "another", "-t", "shop")
	spa(r, "-a", "bot")
	r.Is("the grid", picture(r), "r0c0 r0c1 r0c2 / r1c0 r1c1")
	r.Spawn("spg", "shop", "more", "-a", "cat")
}
