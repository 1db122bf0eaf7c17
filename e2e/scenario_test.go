package e2e

import (
	"slices"
	"strings"
	"testing"

	"amux/agents"
	"amux/e2e/rig"
)

func TestSpawnWorkIntegrateClean(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	main := r.Git("rev-parse", "main")
	team := r.Spawn("spw", "shop", "-a", "bot:2", "--prompt", `SH: echo hi > $AMUX_NAME && git add -A && git commit -qm work && amux note done`)
	for _, a := range team {
		r.Eventually(a.Name+" has worked", func() bool { return strings.Contains(r.Amux("notes"), a.Name) })
		r.Reach(a.Name, agents.Idle)
	}

	r.Amux("send", team[0].Name, "SH: amux send @r0c1 hello")
	want := "[amux " + team[0].Address() + " message #4] hello"
	r.Eventually("the teammate has the message", func() bool { return slices.Contains(r.Prompts(team[1].Name), want) })

	r.Amux("integrate", "shop", "task0")
	r.Amux("kw", "shop", "--clean")
	for _, a := range team {
		if got := r.Git("show", "amux/shop/task0/integration:"+a.Name); got != "hi" {
			t.Errorf("the integration branch has %q of %s's work", got, a.Name)
		}
	}
	if r.Git("rev-parse", "main") != main || strings.Contains(r.Git("worktree", "list"), "\n") {
		t.Errorf("main moved, or a worktree is left:\n%s", r.Git("worktree", "list"))
	}
}
