//go:build agents

// Package agents tests amux with the real agent CLIs. `make test-agents` runs it.
package agents

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"amux/agents"
	"amux/e2e/mockmodel"
	"amux/e2e/rig"
	"amux/events"
	"amux/internal/proc"
	"amux/messages"
	"amux/providers"
)

func TestMain(m *testing.M) {
	if _, err := rig.Isolated(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	rig.Patience = 5 * time.Minute // on a loaded machine OpenCode takes a minute to start, and as long again to answer
	rig.Main(m)
}

const claude, codex = "claude", "codex"

// cli is one real agent on a machine of its own.
type cli struct {
	*rig.Real
	provider string
	a        events.Agent
}

// machine prepares for an agent, which start then spawns.
func machine(t *testing.T, provider string) *cli {
	t.Parallel()
	return &cli{Real: rig.NewReal(t), provider: provider}
}

// each runs a test on a new machine for Claude Code and for Codex. The conformance suite covers all providers.
func each(t *testing.T, test func(*testing.T, *cli)) {
	t.Parallel()
	for _, name := range []string{claude, codex} {
		t.Run(name, func(t *testing.T) { test(t, machine(t, name)) })
	}
}

// pick returns what applies to this CLI.
func (c *cli) pick(forClaude, forCodex string) string {
	if c.provider == claude {
		return forClaude
	}
	return forCodex
}

func (c *cli) start(flags ...string) *cli { c.T.Helper(); return c.startAs(c.provider, flags...) }

func (c *cli) startAs(spec string, flags ...string) *cli {
	c.T.Helper()
	*c = *c.member(c.Spawn(append([]string{"spw", "shop", "-a", spec}, flags...)...)[0])
	c.reach(agents.Idle)
	return c
}

// member is another agent on the same machine.
func (c *cli) member(a events.Agent) *cli {
	c.T.Cleanup(func() {
		if c.T.Failed() {
			c.T.Log(c.Exec("", "tmux", "-u", "-L", "amux-root", "capture-pane", "-p", "-t", a.Pane).Out)
			c.T.Log(c.Try("event", "tail", "-n", "12", "--pane", a.Pane).Out)
		}
	})
	return &cli{c.Real, a.Provider, a}
}

func (c *cli) reach(state agents.State) { c.T.Helper(); c.Reach(c.a.Name, state) }

// reachWith also waits for a text in the detail. The screen can give the state before a hook gives its reason.
func (c *cli) reachWith(state agents.State, detail string) (a events.Agent) {
	c.T.Helper()
	c.Eventually(fmt.Sprintf("%s is %s (%s)", c.a.Name, state, detail), func() bool {
		a = c.Agent(c.a.Name)
		return a.State == state && strings.Contains(a.Detail, detail)
	})
	return a
}

// asks waits until a dialog is drawn, which can be well after its hook, and amux has it in the detail.
func (c *cli) asks(detail string) {
	c.T.Helper()
	c.Eventually("a dialog shows", func() bool { return c.sight().Dialog != "" })
	c.reachWith(agents.NeedsInput, detail)
}

// answer presses a key in a dialog. The CLIs ignore one that comes as a dialog opens, and show no sign of when that ends.
func (c *cli) answer(detail, key string) {
	c.T.Helper()
	c.asks(detail)
	time.Sleep(looks)
	c.keys(key)
}

// ready waits for the screen to agree that a turn is over, which can be well after its hook.
func (c *cli) ready() {
	c.T.Helper()
	c.Eventually("the CLI shows that it is ready", func() bool { return c.sight().State == agents.Idle })
}

func (c *cli) keys(keys ...string) {
	c.T.Helper()
	c.Tmux(append([]string{"send-keys", "-t", c.a.Pane}, keys...)...)
}

func (c *cli) shows(text string) {
	c.T.Helper()
	c.Eventually(fmt.Sprintf("the pane shows %q", text), func() bool { return strings.Contains(c.Screen(c.a.Pane), text) })
}

func (c *cli) sight() providers.Sight {
	return providers.Named(c.provider).Read(c.pane(), providers.Contact{})
}

// draft types as a person does, with no Enter.
func (c *cli) draft(text string) {
	c.T.Helper()
	c.ready()
	c.Tmux("set-buffer", "--", text, ";", "paste-buffer", "-dp", "-t", c.a.Pane)
	c.shows(text)
}

// enter types and submits as a person does.
func (c *cli) enter(text string) {
	c.T.Helper()
	c.draft(text)
	c.keys("Enter")
}

func (c *cli) post(text, flag string) (m messages.Message) {
	c.T.Helper()
	res := c.Exec(text, "amux", "send", "--json", flag, c.a.Name, "-")
	if err := json.Unmarshal([]byte(res.Out), &m); err != nil || res.Code != 0 {
		c.T.Fatalf("send %.80q: exit %d: %s", text, res.Code, res.Err)
	}
	return m
}

// send must deliver.
func (c *cli) send(text string) messages.Message {
	c.T.Helper()
	return c.post(text, fmt.Sprint("--timeout=", rig.Patience.Seconds()))
}

// turn sends a text and waits for the end of the turn that it starts.
func (c *cli) turn(text string) mockmodel.Request {
	c.T.Helper()
	q := c.Await(envelope(c.send(text)))
	c.reach(agents.Idle)
	return q
}

// queue does not wait.
func (c *cli) queue(text string) messages.Message { c.T.Helper(); return c.post(text, "--no-wait") }

// until waits for a message to have a status, and a reason that holds why.
func (c *cli) until(m messages.Message, status messages.Status, why string) messages.Message {
	c.T.Helper()
	c.Eventually(fmt.Sprintf("message #%d is %s (%s)", m.ID, status, why), func() bool {
		all := c.JSON[[]messages.Message]("messages")
		m = all[slices.IndexFunc(all, func(other messages.Message) bool { return other.ID == m.ID })]
		return m.Status == status && strings.Contains(m.Reason, why)
	})
	return m
}

func envelope(m messages.Message) string { return fmt.Sprintf(" message #%d]", m.ID) }

// arrived checks how often the model has been given a text, once a later message has got through.
func (c *cli) arrived(times int, texts ...string) {
	c.T.Helper()
	c.turn("anything else?")
	for _, text := range texts {
		if got := len(c.Asked(text)); got != times {
			c.T.Errorf("the model got %.80q %d times, want %d", text, got, times)
		}
	}
}

// run has the model call its shell tool, and returns the output.
func (c *cli) run(command string) string { c.T.Helper(); return c.call(mockmodel.Run(command)) }

func (c *cli) call(directive string) (output string) {
	c.T.Helper()
	prompt := c.Await(envelope(c.send(directive)))
	c.Eventually("the tool's result reaches the model", func() bool {
		for _, q := range c.Model.Requests() {
			if q.Kind == mockmodel.ToolResult && q.Session == prompt.Session && q.Time.After(prompt.Time) {
				output = q.Output
				return true
			}
		}
		return false
	})
	c.reach(agents.Idle)
	return output
}

func (c *cli) holds(got string, wants ...string) {
	c.T.Helper()
	for _, want := range wants {
		if !strings.Contains(got, want) {
			c.T.Errorf("want %q in:\n%.2000s", want, got)
		}
	}
}

// script writes a program that either CLI runs unasked once allowScripts has been called.
func (c *cli) script(name, body string) string {
	path := filepath.Join(c.Root, name+".sh")
	c.Write(path, "#!/bin/sh\n"+body+"\n")
	return "sh " + path
}

func (c *cli) allowScripts() *cli {
	c.Write(filepath.Join(c.Home, ".claude/settings.json"), `{"permissions": {"allow": ["Bash(sh *)"]}}`)
	return c
}

// gate returns a command that runs until open is called.
func (c *cli) gate(name string) (command string, open func()) {
	path := filepath.Join(c.Root, name)
	return c.script(name, fmt.Sprintf("touch %[1]s.reached; until [ -e %[1]s ]; do sleep 0.1; done", path)), func() { c.Write(path, "") }
}

func (c *cli) atGate(name string) {
	c.T.Helper()
	c.Eventually("the gate "+name+" is reached", func() bool { return exists(filepath.Join(c.Root, name+".reached")) })
}

// userHook sets up a hook of the user's own, and returns the spec that runs the CLI with it.
func (c *cli) userHook(command string, events ...string) string {
	var hooks []string
	for _, event := range events {
		hooks = append(hooks, fmt.Sprintf(`%q: [{"hooks": [{"type": "command", "command": %q}]}]`, event, command))
	}
	c.Write(filepath.Join(c.Home, c.pick(".claude/settings.json", ".codex/hooks.json")), `{"hooks": {`+strings.Join(hooks, ",")+`}}`)
	return c.pick(claude, "codex --dangerously-bypass-hook-trust")
}

// crash kills the CLI and its launcher, with no chance to say anything.
func (c *cli) crash() {
	c.T.Helper()
	if err := syscall.Kill(-c.pane().PID, syscall.SIGKILL); err != nil {
		c.T.Fatal(err)
	}
	c.reach(agents.Dead)
}

// killServer is a restart of the machine, as far as the agent can tell.
func (c *cli) killServer() {
	c.T.Helper()
	process := proc.Identify(c.pane().PID)
	c.Tmux("kill-server")
	c.Eventually("the CLI has ended", func() bool { return !process.Alive() })
}

func (c *cli) log() []events.Event {
	var log []events.Event
	for line := range strings.Lines(c.Amux("event", "tail", "-n", "10000", "--pane", c.a.Pane)) {
		var e events.Event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			c.T.Fatal(err)
		}
		log = append(log, e)
	}
	return log
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
