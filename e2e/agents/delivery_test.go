//go:build agents

package agents

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"amux/agents"
	"amux/e2e/mockmodel"
	"amux/e2e/rig"
	"amux/internal/store"
	"amux/messages"
	"amux/providers"
)

const secret = "the password is swordfish"

// swallow sends a text while the agent's terminal drops Enter.
func (c *cli) swallow(text, shown string) messages.Message {
	c.T.Helper()
	stty := func(setting string) {
		if res := c.Exec("", "stty", "-F", c.pane().TTY, setting); res.Code != 0 {
			c.T.Fatal(res.Err)
		}
	}
	c.reach(agents.Idle)
	c.ready()
	stty("igncr")
	m := c.queue(text)
	c.shows(shown)
	stty("-igncr")
	return m
}

func TestD1SwallowedEnterIsUndeliveredAndBlocksNothing(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		c.start()
		part := c.swallow("keep this and lose that", "lose that")
		c.keys("-N", "5", "BSpace")
		c.Eventually("the end is gone", func() bool { return !strings.Contains(c.Screen(c.a.Pane), "lose that") })
		c.keys("Enter")
		c.until(part, messages.Undelivered, "only part")

		left := c.swallow("left in the box", "left in the box")
		if next := c.send("the next one"); next.Route != messages.Typed {
			t.Errorf("the next message went by %s, so the box was not cleared", next.Route)
		}
		c.until(left, messages.Undelivered, "never sent again")
		c.arrived(0, "left in the box", "lose that")
	})
}

func TestD1LongTextLeftInTheBoxBlocksNothing(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		left := c.start().swallow(strings.Repeat("left in the box ", 200), "[Pasted")
		c.arrived(0, "left in the box")
		c.until(left, messages.Undelivered, "never sent again")
	})
}

func TestD2LateHookStillProves(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		c.start().turn("warm up")
		c.ready()
		// Hooks call a link to amux. With the same date, the controller takes its stand-in for no upgrade.
		links, _ := filepath.Glob(filepath.Join(c.State, "run/*/bin/amux"))
		program, err := os.Stat(links[0])
		if err != nil {
			t.Fatal(err)
		}
		gate, open := c.gate("hook")
		slow := filepath.Join(c.Root, "slow")
		c.Write(slow, fmt.Sprintf("#!/bin/sh\n%s\nexec %s/amux \"$@\"\n", gate, rig.Bin))
		if err := errors.Join(os.Chtimes(slow, time.Time{}, program.ModTime()), os.Rename(slow, links[0])); err != nil {
			t.Fatal(err)
		}
		m := c.JSON[messages.Message]("send", "--no-wait", "--timeout", "10", c.a.Name, "slow to report")
		c.until(m, messages.Undelivered, "has not reported")
		open()
		c.until(m, messages.Delivered, "")
		c.arrived(1, "slow to report")
	})
}

func TestD3HundredMessagesFromEightSenders(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		const total, senders = 100, 8
		c.start()
		var wg sync.WaitGroup
		for sender := range senders {
			wg.Go(func() {
				for n := sender; n < total; n += senders {
					if res := c.Try("send", c.a.Name, fmt.Sprintf("item %d\nof the batch", n)); res.Code != 0 {
						t.Errorf("item %d: %s", n, res.Err)
						return
					}
				}
			})
		}
		wg.Wait()
		sent := c.JSON[[]messages.Message]("messages")
		c.turn("anything else?")
		got := c.Asked("of the batch")
		if len(sent) != total || len(got) != total {
			t.Fatalf("%d were stored and the model got %d, want %d", len(sent), len(got), total)
		}
		for i, m := range sent {
			want, text := "[amux user"+envelope(m)+" "+m.Body, strings.TrimSpace(got[i].Text)
			// A Claude Code that is slow to call itself idle gets the next one in its inbox, and adds words of its own.
			framed := m.Route == messages.Inbox && strings.Contains(text, want) && strings.Count(text, "of the batch") == 1
			if text != want && !framed || len(got[i].Earlier) > 0 && i > 0 {
				t.Errorf("prompt %d is %q after %q, want message #%d alone", i, got[i].Text, got[i].Earlier, m.ID)
			}
		}
	})
}

func TestD4DraftIsUntouched(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		// After an error Claude Code shows a placeholder. Codex always does.
		c.start().turn("FAIL: 500")
		c.shows(c.pick("Send a message", "Ask Codex"))
		c.ready()
		if m := c.send("over a placeholder"); m.Route != messages.Typed {
			t.Errorf("a placeholder was taken for a draft: the message went by %s", m.Route)
		}
		c.reach(agents.Idle)
		c.draft("half a sentence")
		c.keys("Home")
		c.turn("past the draft")
		if len(c.Asked("half a sentence")) > 0 {
			t.Error("the draft was submitted")
		}
		c.keys("Enter")
		if q := c.Await("half a sentence"); q.Text != "half a sentence" {
			t.Errorf("the draft became %q", q.Text)
		}
		c.arrived(1, "past the draft")
	})
}

func TestD4BurstPastADraftKeepsUnderClaudesRateLimit(t *testing.T) {
	c := machine(t, claude).start()
	c.draft("half a sentence")
	var burst []messages.Message
	var texts []string
	for n := range 40 {
		burst = append(burst, c.queue("item "+strconv.Itoa(n)))
		texts = append(texts, envelope(burst[n]))
	}
	last := burst[len(burst)-1]
	for i := range burst { // each has the rig's patience to itself
		c.Eventually("the burst is held or moves on", func() bool {
			all := c.Messages()
			return all[i].Status == messages.Delivered || strings.Contains(all[len(all)-1].Reason, "has a draft")
		})
	}
	c.keys("C-u")
	if c.until(last, messages.Delivered, ""); c.until(burst[0], messages.Delivered, "").Route != messages.Inbox {
		t.Error("the burst did not start in the inbox")
	}
	c.arrived(1, texts...)
}

// refusesAt checks that a message neither reaches nor answers the dialog that is showing.
func (c *cli) refusesAt(dialog string) {
	c.T.Helper()
	c.asks(dialog)
	mark := c.pane().Typed
	c.Fails(dialog, "send", "--timeout", "2", c.a.Name, "1")
	if c.pane().Typed != mark || c.Agent(c.a.Name).State != agents.NeedsInput {
		c.T.Errorf("a key reached the %s", dialog)
	}
}

func TestD5DialogGetsNoKey(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		c.start().send("ASK: " + c.script("tool", "touch approved"))
		c.refusesAt("permission")
		c.keys("Escape")
		if c.reach(agents.Idle); exists(filepath.Join(c.a.Dir, "approved")) {
			t.Error("the tool ran")
		}
		if c.provider == claude {
			c.send(question)
			c.refusesAt("Which cart?")
			c.keys("Escape")
			c.reach(agents.Idle)
		}
		c.enter("/model")
		c.refusesAt("dialog")
		c.keys("Escape")
		c.arrived(0, "] 1")
	})
}

func TestD5CodexUpdateDialogs(t *testing.T) {
	c := machine(t, codex)
	c.Write(filepath.Join(c.Home, ".codex/version.json"), `{"latest_version": "99.0.0", "last_checked_at": "2999-01-01T00:00:00Z"}`)
	c.start().neverWas(agents.NeedsInput, 0)
	old := c.member(c.Spawn("spg", "shop", "old", "-a", "codex@gpt-5.6-sol")[0])
	old.refusesAt("model update dialog")
}

func TestD6CopyMode(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		c.start().Tmux("copy-mode", "-t", c.a.Pane)
		c.holds(c.turn("line one\nline two").Text, "line one\nline two")
		c.arrived(1, "line one", "line two")
	})
}

func TestD7ShellLeftBehindGetsNothing(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		c.startAs(c.provider + "; PS1='shell> ' sh -i").turn("hello")
		c.enter(c.pick("/exit", "/quit"))
		c.shows("shell>")
		c.Fails("nothing was typed", "send", c.a.Name, "x; touch marker")
		c.keys("touch later", "Enter")
		c.Eventually("the shell has read its input", func() bool { return exists(filepath.Join(c.a.Dir, "later")) })
		if exists(filepath.Join(c.a.Dir, "marker")) {
			t.Error("the shell ran the message")
		}
	})
}

func TestD8OddTextIsOnePrompt(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		c.start().Write(filepath.Join(c.a.Dir, "parser.go"), "")
		cleaned := strings.NewReplacer("\x1b[201~", "", "\x1b", "", "[201~", "", "\r", "", "\t", " ")
		spaces := regexp.MustCompile(` +`)
		texts := []string{
			"x = 1;", "- item", "Enter", "!ls", "/clear", "exit", `ends in \`, "ends in @par", "ends in $am", "ends in :smi", "a\x1b[201~b\nc",
			"one\r\ntwo", "a\tb", "你好，世界 🙂 é", "#{pane_id} '\" $HOME ~", strings.Repeat("a line of a long text\n", 5000) + "end",
		}
		for _, text := range texts {
			q := c.turn(text)
			c.holds(spaces.ReplaceAllString(cleaned.Replace(q.Text), " "), "] "+cleaned.Replace(text))
		}
		if got := c.Asked(""); len(got) != len(texts) || got[0].Session != got[len(got)-1].Session {
			t.Errorf("%d texts made %d requests, or changed the conversation", len(texts), len(got))
		}
	})
}

func TestD8LongestBody(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		text := strings.Repeat("123456789 ", messages.BodyLimit/10-1) + "the end"
		c.holds(c.Await(envelope(c.until(c.start().queue(text), messages.Delivered, ""))).Text, text)
	})
}

func TestD9MentionAttachesNoFile(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		c.Commit(c.Dir, "secrets.txt", secret)
		c.start("--prompt", "first see @secrets.txt please")
		c.Await("first see @secrets.txt please")
		for _, text := range []string{"@secrets.txt", `see @"secrets.txt" now`, "见。@secrets.txt now", "see \u200b@secrets.txt now"} {
			c.holds(c.turn(text).Text, "secrets.txt")
		}
		c.arrived(0, secret)
		if c.provider == claude {
			c.enter("a person attaches @secrets.txt like this")
			c.Await(secret)
		}
	})
}

func TestD10LongIdleOrAtTheEndOfATurn(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		c.start().turn("warm up")
		time.Sleep(11 * time.Second) // the controller now looks at it rarely
		var texts []string
		for range 5 {
			texts = append(texts, envelope(c.send("SLOW: 0.2")))
			c.Amux("event", "wait", c.a.Name)
		}
		c.arrived(1, texts...)
	})
}

func TestD11SendsToEachOtherFromToolCalls(t *testing.T) {
	r := machine(t, "").allowScripts()
	team := r.Spawn("spw", "shop", "-a", "claude", "-a", "codex")
	gate, open := r.gate("both")
	for i, a := range team {
		r.member(a).send(mockmodel.Run(r.script(a.Name, fmt.Sprintf("touch inside; %s; amux send %s greetings from %s", gate, team[1-i].Name, a.Name))))
		r.Eventually(a.Name+" is in its tool", func() bool { return exists(filepath.Join(a.Dir, "inside")) })
	}
	open()
	for _, a := range team {
		r.Await("greetings from " + a.Name)
	}
	for i, a := range team {
		r.member(a).arrived(1, "greetings from "+team[1-i].Name)
	}
}

func TestUnreadableScreenIsNotTypedInto(t *testing.T) {
	each(t, func(t *testing.T, c *cli) {
		c.start().turn("hello")
		c.ready()
		c.keys("C-r") // a search of the history, which amux does not know
		c.Eventually("the box is gone", func() bool { return !c.sight().Box })
		mark := c.pane().Typed
		m := c.until(c.queue("when you are back"), messages.Pending, providers.Unreadable)
		if c.pane().Typed != mark {
			t.Error("amux typed into the search")
		}
		c.keys("Escape")
		c.until(m, messages.Delivered, "")
	})
}

// withdrawn returns a message that was taken back out of Codex's queue. Should Codex poll first, another is tried.
func (c *cli) withdrawn(withdraw func(messages.Message) bool) messages.Message {
	c.T.Helper()
	for range 5 {
		m := c.queue("never mind")
		c.Eventually("it is in Codex's queue", func() bool {
			list := c.JSON[[]messages.Message]("messages", "-n", "1")
			return list[0].Status == messages.Delivered || c.stage(m) == "sent"
		})
		if withdraw(m) {
			return m
		}
		c.until(m, messages.Delivered, "")
	}
	c.T.Fatal("no message could be withdrawn")
	return messages.Message{}
}

func (c *cli) stage(m messages.Message) (stage string) {
	db, err := store.Open(c.T.Context(), filepath.Join(c.State, "context.db"))
	if err == nil {
		err = errors.Join(db.Get(&stage, `SELECT stage FROM messages WHERE id = ?`, m.ID), db.Close())
	}
	if err != nil {
		c.T.Fatal(err)
	}
	return stage
}

func TestWithdrawnFromCodexsQueueNeverArrives(t *testing.T) {
	c := machine(t, codex).start()
	c.turn("start a conversation")
	cancel := func(m messages.Message) bool { return c.Try("messages", "--cancel", fmt.Sprint(m.ID)).Code == 0 }
	c.draft("half a sentence")
	live := c.withdrawn(cancel)
	// The queue is in order, so what follows by the same route would come second.
	if m := c.send("by the same route"); m.Route != messages.Inbox {
		t.Errorf("it went by %s", m.Route)
	}
	dead := c.withdrawn(func(m messages.Message) bool {
		c.killServer()
		done := cancel(m)
		c.Amux("restore")
		c.reach(agents.Idle)
		c.draft("half a sentence")
		return done
	})
	c.arrived(0, envelope(live), envelope(dead))
}

func TestClaudeThatRefusesOtherSessionsIsTypedTo(t *testing.T) {
	c := machine(t, claude)
	c.Write(filepath.Join(c.Home, ".claude/settings.json"), `{"crossSessionInbound": "refuse"}`)
	c.Commit(c.Dir, "secrets.txt", secret)
	c.holds(c.start().turn("see @secrets.txt please").Text, `\@secrets.txt`)
	c.draft("half a sentence")
	m := c.until(c.queue("after the draft"), messages.Pending, "has a draft")
	c.keys("C-u")
	c.until(m, messages.Delivered, "")
	c.arrived(0, secret, "half a sentence")
}
