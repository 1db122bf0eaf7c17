//go:build agents

package agents

import (
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"amux/agents"
	"amux/e2e/rig"
	"amux/tmuxctl"
)

var capture = flag.Bool("capture", false, "rewrite providers/testdata from the real CLIs")

func (c *cli) server() tmuxctl.Server { return tmuxctl.Server{Socket: tmuxctl.Socket(c.Socket())} }

func (c *cli) pane() tmuxctl.Pane {
	c.T.Helper()
	panes, err := c.server().Look(c.T.Context(), c.a.Pane)
	if err != nil {
		c.T.Fatal(err)
	}
	return panes[c.a.Pane]
}

func (c *cli) resize(columns, rows int) {
	c.Tmux("resize-window", "-t", c.a.Pane, "-x", fmt.Sprint(columns), "-y", fmt.Sprint(rows+1)) // one is the border
	// tmux tells the CLI later, and Codex can miss keys that come with the news.
	tty, size := c.pane().TTY, fmt.Sprintln(rows, columns)
	c.Eventually("the terminal has its size", func() bool { return c.Exec("", "stty", "-F", tty, "size").Out == size })
	time.Sleep(redraw)
}

func (c *cli) fixture(name, content string) {
	c.Write(filepath.Join("../../providers/testdata", c.provider, name), strings.ReplaceAll(content, c.Root, "/tmp/ax0123456789"))
}

// redraw is how long a CLI is given to draw, which nothing announces.
const redraw = 1500 * time.Millisecond

// shoot saves the pane at two sizes. Its first line holds the cursor, the title and Claude Code's status file.
func (c *cli) shoot(name string) {
	for _, size := range [][2]int{{40, 10}, {100, 30}} {
		c.resize(size[0], size[1])
		p := c.pane()
		var head struct {
			CursorX, CursorY int
			CursorShown      bool
			Title            string
			Status           string `json:"status,omitempty"`
			WaitingFor       string `json:"waitingFor,omitempty"`
		}
		_ = json.Unmarshal([]byte(c.Read(fmt.Sprintf("%s/.claude/sessions/%d.json", c.Home, p.PID))), &head)
		head.CursorX, head.CursorY, head.CursorShown = p.CursorX, p.CursorY, p.CursorShown
		if host, _ := os.Hostname(); p.Title != host {
			head.Title = p.Title
		}
		line, _ := json.Marshal(head)
		c.fixture(fmt.Sprintf("%s.%d.screen", name, size[0]), string(line)+"\n"+p.Screen)
	}
}

// TestCapture makes the fixtures of package providers. After pinning new CLIs, run
// scripts/test-agents.sh -run 'Capture|Conformance' -args -capture
func TestCapture(t *testing.T) {
	if !*capture {
		t.Skip("needs -capture")
	}
	each(t, func(t *testing.T, c *cli) {
		stranger := &cli{Real: rig.NewUntrusting(t)}
		stranger = stranger.member(stranger.Spawn("spw", "shop", "-a", c.provider)[0])
		stranger.asks("trust")
		stranger.shoot("trust")

		payloads := filepath.Join(c.Root, "payloads")
		c.startAs(c.userHook("{ cat; echo; } >>"+payloads, "SessionStart", "UserPromptSubmit", "PreToolUse", "PermissionRequest",
			"PostToolUse", "Stop", "Interrupt", c.pick("StopFailure", "PostModelRequest"), "PreCompact", "PostCompact"))
		c.shoot("fresh")
		c.turn("Do you want to trust this folder? Would you like to? esc to interrupt")
		c.shoot("idle")
		for name, text := range map[string]string{"draft": "half a sentence", "shell": "!"} {
			c.keys("-l", text)
			time.Sleep(redraw) // Codex can miss keys that come with a resize
			c.shoot(name)
			c.keys("C-u", "BSpace")
			time.Sleep(redraw)
		}
		c.send("SLOW: 600")
		c.shoot("busy")
		c.keys("Escape")
		c.reach(agents.Idle)
		c.shoot("interrupted")
		gate, open := c.gate("tool")
		c.send("ASK: " + gate)
		c.asks("permission")
		c.shoot("permission")
		c.keys("Enter")
		c.shoot("tool")
		open()
		c.reach(agents.Idle)
		if c.provider == claude {
			c.send(question)
			c.asks("question")
			c.shoot("question")
			c.keys("Escape")
		}
		c.turn("FAIL: 500")
		c.shoot("failed")
		c.enter("/compact")
		c.shows("ompacted")
		c.turn("Do you want to trust this folder?")
		c.keys("C-r")
		time.Sleep(redraw)
		c.shoot("search")
		c.keys("Escape")
		time.Sleep(redraw)
		c.enter("/model")
		time.Sleep(redraw)
		c.shoot("menu")
		c.fixture("payloads.jsonl", strings.ReplaceAll(c.Read(payloads), "\n\n", "\n"))
	})
}

const question = `TOOL: AskUserQuestion {"questions": [{"question": "Which cart?", "header": "Cart", "multiSelect": false, ` +
	`"options": [{"label": "Old", "description": "as it is"}, {"label": "New", "description": "from scratch"}]}]}`
