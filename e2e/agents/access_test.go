//go:build agents

package agents

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"amux/agents"
	"amux/e2e/mockmodel"
	"amux/events"
	"amux/messages"
)

func TestCodexSandboxCannotWriteTheStoreOrLaunchFiles(t *testing.T) {
	c := machine(t, codex).start()
	runs, _ := filepath.Glob(filepath.Join(c.State, "run/*"))
	script := "touch mine && echo wrote mine"
	paths := []string{
		c.State + "/context.db", c.State + "/context.db-wal", c.State + "/agents/" + c.a.ID + "/new", runs[0] + "/tmux.conf", runs[0] + "/bin/new",
		c.Dir + "/.git/config", c.Dir + "/.git/hooks/new", c.a.Worktree + "/.git",
	}
	for _, path := range paths {
		script += fmt.Sprintf("\ntouch %[1]s || echo refused %[1]s.", path)
	}
	out := c.run(script)
	c.holds(out, "wrote mine")
	for _, path := range paths {
		c.holds(out, "refused "+path+".")
	}
}

func TestEditAgentCoordinatesButGainsNothing(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		c.allowScripts().start()
		shell := c.Spawn("spg", "shop", "other", "-a", "sh")[0]
		for command, refusal := range map[string]string{
			"amux spg shop raw -a sh":                         "needs full access",
			"amux spg shop raw -a 'codex --model x'":          "needs full access",
			"amux spg shop more -a codex --access full":       "cannot start agents with full",
			"amux spg shop more -a codex --access inherit":    "cannot start agents with inherit",
			"amux note --pane " + shell.Pane + " hello":       "--pane",
			"amux kg shop other --clean --force":              "ask your user",
			"amux send --unverified " + shell.Name + " hello": "needs full access",
		} {
			c.holds(c.run(c.script("try", command+" 2>&1; echo status $?")), refusal, "status 1")
		}
		if team := c.JSON[[]events.Agent]("lsw"); len(team) != 2 || strings.Contains(c.Amux("notes")+c.Screen(shell.Pane), "hello") {
			t.Errorf("a refused command had an effect:\n%s", c.Amux("lsw"))
		}

		c.run("amux spg shop help -a " + c.provider + " --prompt 'lend a hand'")
		c.Eventually("the new agent has its prompt", func() bool {
			return slices.ContainsFunc(c.Asked(c.a.Address()), func(q mockmodel.Request) bool { return strings.Contains(q.Text, "] lend a hand") })
		})
		team := c.JSON[[]events.Agent]("lsw")
		helper := c.member(team[len(team)-1])
		helper.run("echo hi > help.txt")
		helper.run("git add -A && git commit -m help")
		c.run("amux integrate shop help")
		c.holds(c.Git("show", "amux/shop/help/integration:help.txt"), "hi")
		c.neverWas(agents.NeedsInput, 0)
	})
}

func TestFullAccess(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		c = c.member(c.Spawn("spw", "shop", "-a", c.provider, "--access", "full")[0])
		if c.provider == claude && os.Getuid() == 0 {
			c.reach(agents.Dead)
			c.holds(c.Tmux("capture-pane", "-pJ", "-S-", "-t", c.a.Pane), "root")
			t.Skip("Claude Code refuses bypass mode to root")
		}
		if c.provider == claude {
			c.answer("bypass-permissions dialog", "Down")
			c.shows("❯ Yes")
			c.keys("Enter")
		}
		c.run("amux spg shop raw -a cat")
		c.holds(c.Amux("lsw"), "raw")
		if c.provider == codex {
			return
		}

		// In bypass mode the inbox would raise a dialog, so a message waits or is typed with an escape.
		since := c.mark()
		c.Write(filepath.Join(c.a.Dir, "secrets.txt"), secret)
		c.holds(c.turn("see @secrets.txt please").Text, `\@secrets.txt`)
		c.draft("half a sentence")
		m := c.until(c.queue("after the draft"), messages.Pending, "has a draft")
		c.keys("C-u")
		c.until(m, messages.Delivered, "")
		c.arrived(0, secret, "half a sentence")
		c.neverWas(agents.NeedsInput, since)
	})
}
