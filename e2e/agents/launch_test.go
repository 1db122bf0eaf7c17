//go:build agents

package agents

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"amux/agents"
	"amux/e2e/rig"
	"amux/events"
	"amux/messages"
	"amux/skill"
)

var codexCounters = regexp.MustCompile(`\n\[tui[.\w]*\]\n((screen_reader_detection_done|"[^"]+") = \w+\n)+`)

// settings is what a user has set up in both CLIs, less the counters that they keep in the same files.
func settings(r *rig.Real) string {
	var state struct {
		Projects map[string]struct {
			Trusted bool `json:"hasTrustDialogAccepted"`
		}
	}
	if err := json.Unmarshal([]byte(r.Read(filepath.Join(r.Home, ".claude.json"))), &state); err != nil {
		r.T.Fatal(err)
	}
	var all strings.Builder
	for _, dir := range slices.Sorted(maps.Keys(state.Projects)) {
		if state.Projects[dir].Trusted {
			all.WriteString("trusts " + dir + "\n")
		}
	}
	for _, name := range []string{".claude/settings.json", ".claude/CLAUDE.md", ".codex/hooks.json", ".codex/AGENTS.md", ".codex/config.toml", ".gitconfig"} {
		all.WriteString(name + ":\n" + codexCounters.ReplaceAllString(r.Read(filepath.Join(r.Home, name)), ""))
	}
	return all.String()
}

func TestTeamFromSpawnToClean(t *testing.T) {
	r := machine(t, "")
	r.Write(filepath.Join(r.Home, ".claude/settings.json"), `{"env": {"MINE": "1"}}`)
	before, main := settings(r.Real), r.Git("rev-parse", "main")
	var team []*cli
	for _, a := range r.Spawn("spw", "shop", "-a", "claude:2", "-a", "codex", "--prompt", "Split TODO.md between you") {
		team = append(team, r.member(a))
	}
	r.Eventually("all have the first prompt", func() bool { return len(r.Asked("Split TODO.md between you")) == len(team) })
	for _, c := range team {
		c.reach(agents.Idle)
	}

	for i, c := range team {
		c.holds(c.run("amux ctx"), team[0].a.Name, team[1].a.Name, team[2].a.Name, c.a.Branch)
		c.run("amux note 'done by " + c.a.Name + "'")
		c.run("echo hi > " + c.a.Name)
		c.run("git add -A && git commit -m work")
		c.holds(c.run("amux send @"+team[(i+1)%len(team)].a.Label+" over to you"), "delivered to")
		c.holds(r.Await("[amux "+c.a.Address()).Text, "over to you")
	}
	for _, c := range team {
		c.holds(r.Amux("notes"), "done by "+c.a.Name)
		c.neverWas(agents.NeedsInput, 0)
	}
	r.Amux("integrate", "shop", "task0")
	r.Amux("kw", "shop", "--clean")
	for _, c := range team {
		c.holds(r.Git("show", "amux/shop/task0/integration:"+c.a.Name), "hi")
	}
	if r.Git("rev-parse", "main") != main || strings.Contains(r.Git("worktree", "list"), "\n") || r.Git("status", "--porcelain") != "" {
		t.Errorf("the user's checkout changed, or a worktree is left:\n%s", r.Git("worktree", "list"))
	}
	if after := settings(r.Real); after != before {
		t.Errorf("the user's settings were\n%s\nand are now\n%s", before, after)
	}
}

func TestS6TrustDialogIsNamedAndLeftToAPerson(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		c.Dir = c.NewRepo("untrusted")
		before := settings(c.Real)
		res := c.Try("spw", "shop", "-a", c.provider, "--prompt", "the first prompt")
		c = c.member(c.JSON[[]events.Agent]("lsw")[0])
		c.holds(res.Err, c.a.Name, "trust", "amux attach shop")
		c.refusesAt("trust dialog")
		c.neverWas(agents.Idle, 0)
		if after := settings(c.Real); after != before || len(c.Model.Requests()) > 0 {
			t.Errorf("the CLI ran untrusted, or trust was created:\n%s", after)
		}

		if c.provider == claude {
			c.keys("Down")
			c.shows("❯ Yes")
		}
		c.keys("Enter")
		c.arrived(1, "the first prompt")
	})
}

func TestBriefingModelAndEffortReachTheFirstRequest(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		c.startAs(c.pick("claude@sonnet/low", "codex@[acme/m-1]/low"))
		q := c.turn("hello")
		c.holds(q.Model, c.pick("sonnet", "acme/m-1"))
		c.holds(string(q.Body), `"effort":"low"`, c.pick("amux:amux", "amux"))
		c.holds(strings.Join(q.Context, "\n"), skill.Pointer())
		if turns := len(c.Asked("")); turns != 1 {
			t.Errorf("one prompt cost %d requests", turns)
		}
	})
}

func TestRawCommandThatStartsWithAProviderGetsHooks(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		c.startAs("MINE=1 "+c.provider+" --model my-model", "--prompt", "the first prompt")
		if q := c.Await("the first prompt"); q.Model != "my-model" || !q.Contains("amux ctx") {
			t.Errorf("model %q, context %.500q", q.Model, q.Context)
		}
		c.arrived(1, "the first prompt")
	})
}

// saved waits until a message, and so all before it, is in the CLI's transcript. Claude Code writes that in batches.
func (c *cli) saved(m messages.Message) {
	c.T.Helper()
	dir := filepath.Join(c.Home, c.pick(".claude/projects", ".codex/sessions"))
	c.Eventually("the transcript has "+m.Body, func() bool { return c.Exec("", "grep", "-rqF", envelope(m), dir).Code == 0 })
}

func TestRestoreResumesTheConversation(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		first := c.start().turn("remember the cart")
		resumed := func(m messages.Message) {
			t.Helper()
			c.holds(c.Amux("restore"), "resumed")
			c.until(m, messages.Delivered, "")
			if q := c.Await(envelope(m)); q.Session != first.Session || !strings.Contains(string(q.Body), "remember the cart") {
				t.Errorf("%q went to conversation %s, not %s with its history", m.Body, q.Session, first.Session)
			}
		}
		c.saved(c.send("SLOW: 600"))
		m := c.queue("after the crash")
		c.crash()
		resumed(m)

		c.saved(c.send("SLOW: 600"))
		m = c.queue("after the restart")
		c.killServer()
		resumed(m)
		c.holds(c.run("amux ctx"), c.a.Name)
		c.arrived(1, "after the crash", "after the restart")
	})
}
