package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"amux/skill"
)

func TestSkillExamplesWorkForAnAgent(t *testing.T) {
	t.Parallel()
	examples := regexp.MustCompile("(?s)```sh\n(.*?)```").FindAllStringSubmatch(skill.File, -1)
	if 2*len(examples) != strings.Count(skill.File, "```") {
		t.Fatal("the skill has an example that is not marked sh")
	}
	for _, provider := range []string{"claude", "codex"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			r := answering(t)
			team := r.Team(provider + ":2")
			a := team[0]
			r.Write(filepath.Join(a.Worktree, "cart.go"), "package cart\n")
			billing := r.NewRepo("billing")
			if err := os.Symlink(billing, filepath.Join(a.Worktree, "../billing")); err != nil {
				t.Fatal(err)
			}
			for _, example := range examples {
				res := r.As(a, "set -e\n"+example[1])
				if provider == "codex" && strings.Contains(example[1], "amux spw") {
					r.Want(res, 1, "ask your user") // a sandbox may not choose a repository
				} else {
					r.Want(res, 0)
				}
			}

			r.Git("cat-file", "-e", "amux/shop/task0/integration:cart.go")
			r.Want(r.As(team[1], "amux ctx"), 0, "Add the cart total", "integer cents", "task docs")
			r.Eventually("every message has arrived", func() bool { return len(r.Messages("--status", "delivered")) == len(r.Messages()) })
			r.Hears(team[1], "amux card pick 2", "please review it", "Do you round")
			r.Is("the claims", r.Amux("claim"), "")
			r.Want(r.As(a, "amux event wait "+r.Messages("-n", "1")[0].To), 0, "idle")
		})
	}
}
