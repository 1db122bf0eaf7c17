//go:build agents

package agents

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"amux/agents"
	"amux/e2e/mockmodel"
	"amux/e2e/rig"
	"amux/events"
	"amux/messages"
)

// looks is long enough for the controller to look at an agent several times, and so to misread it.
const looks = 2 * time.Second

// mark is the place in the agent's log from which neverWas and logs read.
func (c *cli) mark() int { return len(c.log()) }

func (c *cli) neverWas(state agents.State, since int) {
	c.T.Helper()
	for _, e := range c.log()[since:] {
		if e.State == state {
			c.T.Errorf("%s was %s: %+v", c.a.Name, state, e)
		}
	}
}

// logs waits for an event whose detail holds a text.
func (c *cli) logs(detail string, since int) (found events.Event) {
	c.T.Helper()
	c.Eventually("the log has "+detail, func() bool {
		return slices.ContainsFunc(c.log()[since:], func(e events.Event) bool { found = e; return strings.Contains(e.Detail, detail) })
	})
	return found
}

func TestS1TurnEndsWithNoStop(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		c.start().send("SLOW: 600")
		c.shows("working")
		c.keys("Escape")
		c.reachWith(agents.Idle, "interrupted")

		c.send("ASK: " + c.script("tool", "true"))
		c.answer("permission", "Escape")
		c.reachWith(agents.Idle, "interrupted")

		for _, status := range []string{"400", "401", "429", "500"} {
			c.turn("FAIL: " + status)
			c.reachWith(agents.Idle, "error: ")
		}
		c.turn("hello")
		c.Is("the detail after a good turn", c.reachWith(agents.Idle, "ok").Detail, "ok")
	})
}

func TestS1RetriesStayBusy(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		c.Env = append(c.Env, "CLAUDE_CODE_MAX_RETRIES=3")
		c.startAs(c.pick(claude, "codex -c model_providers.mock.stream_max_retries=4")).send("FAIL: 500")
		c.reach(agents.Idle)
		if tries := len(c.Asked("FAIL: 500")); tries < 4 {
			t.Errorf("it was idle after %d tries", tries)
		}
		c.reachWith(agents.Idle, "error: ")
	})
}

func TestS1EscBeforeAnyOutputLeavesNoBlock(t *testing.T) {
	c := machine(t, claude)
	// Esc during a hook fires no event, and puts the prompt back in the box.
	gate, open := c.gate("hook")
	c.startAs(c.userHook(gate, "UserPromptSubmit")).send("cut short")
	c.atGate("hook")
	c.keys("Escape")
	c.reach(agents.Idle)
	open()
	c.arrived(0, "cut short")
}

func TestS2ApprovedToolIsBusyEvenInASmallPane(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		c.start()
		for i, size := range [][2]int{{120, 30}, {40, 10}, {24, 8}} {
			c.resize(size[0], size[1])
			c.turn("hello")
			gate, open := c.gate(fmt.Sprint("tool", i))
			c.send("ASK: " + gate)
			c.answer("permission", "Enter")
			c.reachWith(agents.Busy, gate)
			since := c.mark()
			time.Sleep(looks)
			c.neverWas(agents.Idle, since)
			open()
			c.reach(agents.Idle)
		}
	})
}

func TestS3LateEventWakesNobody(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		gate, open := c.allowScripts().start().gate("background")
		c.call(c.pick(
			fmt.Sprintf(`TOOL: Agent {"description": "wait", "subagent_type": "general-purpose", "prompt": %q}`, mockmodel.Run(gate)),
			fmt.Sprintf(`JS: yield_control(); await tools.exec_command({cmd: %q, yield_time_ms: 300000})`, gate)))
		c.atGate("background")
		c.Eventually("the screen shows that the turn is over", func() bool { return c.sight().State != agents.Busy })
		since := c.mark()
		time.Sleep(looks)
		c.neverWas(agents.Busy, since)
		if c.provider == claude {
			// The subagent could raise a dialog under a paste.
			if m := c.send("meanwhile"); m.Route != messages.Inbox {
				t.Errorf("beside a subagent, a message went by %s", m.Route)
			}
			c.reach(agents.Idle)
		}
		since = c.mark()
		open()
		if e := c.logs(gate, since); e.State != agents.Idle {
			t.Errorf("the late event made it %s", e.State)
		}
		c.turn("and now?")
	})
}

func TestS4ChildCLILeavesItsParentBusy(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		first := c.start().turn("hello")
		// The children report to amux as they would for a user who has wired it in by hand.
		for _, child := range []string{claude, codex} {
			(&cli{Real: c.Real, provider: child}).userHook(rig.Bin+"/amux event emit", "SessionStart", "UserPromptSubmit", "Stop", "SessionEnd")
		}
		gate, open := c.gate("after")
		c.send("ASK: " + c.script("children", "exec </dev/null; claude -p child-one; codex exec --dangerously-bypass-hook-trust child-two; "+gate))
		since := c.mark()
		c.answer("permission", "Enter")
		c.atGate("after")
		c.Await("child-one")
		c.Await("child-two")
		c.logs("nested", since)
		c.reach(agents.Busy)
		c.neverWas(agents.Idle, since)
		open()
		c.reach(agents.Idle)
		c.crash()
		c.Write(filepath.Join(c.Home, ".codex/hooks.json"), "{}") // or Codex would ask for a review
		c.Amux("restore")
		if c.turn("again").Session != first.Session {
			t.Error("restore took a child's conversation")
		}
	})
}

func TestS5ClearNewAndCompact(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		last := c.start().turn("hello")
		since := c.mark()
		c.enter("/compact")
		c.logs("compacted", since)
		c.turn("after compacting")
		for _, command := range []string{"/clear", "/new"} {
			since = c.mark()
			c.enter(command)
			if c.provider == claude {
				c.logs("conversation: clear", since)
			}
			if c.provider == codex && command == "/new" {
				c.answer("dialog", "Enter")
			}
			c.Eventually("the conversation is gone", func() bool { return !strings.Contains(c.Screen(c.a.Pane), "] after") })
			c.reach(agents.Idle)
			q := c.turn("after clearing")
			if q.Session == last.Session || !q.Contains("amux ctx") {
				t.Errorf("after %s the conversation is the old one, or has no briefing", command)
			}
			last = q
		}
		c.neverWas(agents.Dead, 0)
	})
}

func TestS7D7KilledAgentIsDeadAndGetsNothing(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		c.start().send("SLOW: 600")
		c.crash()
		if res := c.Try("event", "wait", c.a.Name); res.Code != 2 {
			t.Errorf("event wait: %+v", res)
		}
		c.Fails("is dead", "send", c.a.Name, "x; touch marker")
		if exists(filepath.Join(c.a.Dir, "marker")) {
			t.Error("the message ran")
		}
	})
}

func TestS8ReusedPaneInheritsNothing(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		c.start().send("SLOW: 600")
		m := c.queue("for the old agent")
		for _, socket := range []string{"second", "amux-root"} {
			if socket == "amux-root" {
				c.killServer()
			}
			a := c.Spawn("-L", socket, "spw", socket, "-a", c.provider)[0]
			c.Amux("-L", socket, "send", "%0", "for "+socket)
			c.holds(c.Amux("-L", socket, "event", "wait", "%0"), "idle")
			if a.Pane != c.a.Pane || a.Name == c.a.Name || len(c.Asked("for "+socket)) != 1 || len(c.Asked(m.Body)) > 0 {
				t.Errorf("%s in %s of %s has something of %s's", a.Name, a.Pane, socket, c.a.Name)
			}
		}
		c.until(m, messages.Pending, "")
	})
}

func TestS6DialogAfterRestoreGetsNoKey(t *testing.T) {
	c := machine(t, codex).start()
	c.turn("hello")
	c.ready() // its title says so, and outlives it
	c.crash()
	c.userHook("true", "Stop")
	since := c.mark()
	c.Amux("restore")
	m := c.queue("after the review")
	c.until(m, messages.Pending, "hook review dialog")
	c.neverWas(agents.Idle, since)
	c.answer("hook review dialog", "Escape")
	c.arrived(1, m.Body)
}
