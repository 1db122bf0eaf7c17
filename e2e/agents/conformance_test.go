//go:build agents

package agents

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"amux/agents"
	"amux/e2e/mockmodel"
	"amux/events"
	"amux/messages"
	"amux/providers"
)

// manner is what differs between CLIs for a person, and for a model.
type manner struct {
	spec, model, effort string   // a spec, and what it puts in a request
	write               string   // the directive that writes the file PATH
	skill               string   // the directive that loads the skill, given the launch directory PATH
	question            string   // the directive that asks "Which cart?", if it can
	read                string   // the directive that reads the file PATH
	edit                string   // the directive that turns "hi" into "ho" in the file PATH
	tool                string   // the directive that calls amux's MCP tool context
	clear, compact      string   // its commands
	interrupt           []string // keys
	leaveShell          string   // the key that ends shell mode
	trust               []string // the keys that accept the trust dialog, if it has one
	config              []string // the user's files
	instructions        string   // the user's file of standing instructions
}

var manners = map[string]manner{
	claude: {
		spec: "claude@sonnet/low", model: "sonnet", effort: `"effort":"low"`,
		write:    `TOOL: Write {"file_path": "PATH", "content": "hi"}`,
		skill:    `TOOL: Skill {"skill": "amux:amux"}`,
		question: question,
		tool:     `TOOL: mcp__amux__context {}`, clear: "/clear", compact: "/compact",
		interrupt: []string{"Escape"}, trust: []string{"Down", "Enter"},
		read:   `TOOL: Read {"file_path": "PATH"}`,
		edit:   `TOOL: Edit {"file_path": "PATH", "old_string": "hi", "new_string": "ho"}`,
		config: []string{".claude/settings.json"}, instructions: ".claude/CLAUDE.md",
	},
	codex: {
		spec: "codex/low", effort: `"effort":"low"`,
		write: `JS: text(await tools.apply_patch("*** Begin Patch\n*** Add File: PATH\n+hi\n*** End Patch"))`,
		skill: `RUN: amux skill`,
		tool:  `TOOL: mcp__amux__context {}`, clear: "/clear", compact: "/compact",
		interrupt: []string{"Escape"}, trust: []string{"Enter"},
		config: []string{".codex/hooks.json"}, instructions: ".codex/AGENTS.md",
		read: `RUN: cat PATH`,
		edit: `JS: text(await tools.apply_patch("*** Begin Patch\n*** Update File: PATH\n@@\n-hi\n+ho\n*** End Patch"))`,
	},
	"gemini": {
		spec: "gemini@gemini-2.5-pro", model: "gemini-2.5-pro", leaveShell: "Escape",
		write: `TOOL: write_file {"file_path": "PATH", "content": "hi"}`,
		skill: `TOOL: activate_skill {"name": "amux"}`,
		tool:  `TOOL: mcp_amux_context {}`, clear: "/clear", compact: "/compress",
		question:  `TOOL: ask_user {"questions": [{"question": "Which cart?", "header": "Cart", "type": "text"}]}`,
		interrupt: []string{"Escape"}, trust: []string{"Enter"},
		config: []string{".gemini/settings.json", ".gemini/trustedFolders.json"}, instructions: ".gemini/GEMINI.md",
		read: `TOOL: read_file {"file_path": "PATH"}`,
		edit: `TOOL: replace {"file_path": "PATH", "instruction": "rhyme", "old_string": "hi", "new_string": "ho"}`,
	},
	"opencode": {
		spec: "opencode@[mock/m2]/high", model: "m2", effort: `"reasoning_effort":"high"`, leaveShell: "BSpace",
		write: `TOOL: write {"filePath": "PATH", "content": "hi"}`,
		skill: `TOOL: skill {"name": "amux"}`,
		tool:  `TOOL: amux_context {}`, clear: "/new", compact: "/compact",
		question:  `TOOL: question {"questions": [{"question": "Which cart?", "header": "Cart", "options": [{"label": "Old", "description": "as it is"}]}]}`,
		interrupt: []string{"Escape", "Escape"},
		config:    []string{".config/opencode/opencode.json"}, instructions: ".config/opencode/AGENTS.md",
		read: `TOOL: read {"filePath": "PATH"}`,
		edit: `TOOL: edit {"filePath": "PATH", "oldString": "hi", "newString": "ho"}`,
	},
	"pi": {
		spec: "pi@[mock/m2]/high", model: "m2", effort: `"reasoning_effort":"high"`, leaveShell: "BSpace",
		write: `TOOL: write {"path": "PATH", "content": "hi"}`,
		skill: `TOOL: read {"path": "PATH/skills/amux/SKILL.md"}`,
		tool:  `TOOL: mcp__amux__context {}`, clear: "/new", compact: "/compact",
		interrupt: []string{"Escape"}, trust: []string{"Enter"},
		config: []string{".pi/agent/models.json", ".pi/agent/trust.json"}, instructions: ".pi/agent/APPEND_SYSTEM.md",
		read: `TOOL: read {"path": "PATH"}`,
		edit: `TOOL: edit {"path": "PATH", "edits": [{"oldText": "hi", "newText": "ho"}]}`,
	},
}

// subject is a CLI under the conformance suite.
type subject struct {
	*cli
	manner
}

// conform runs steps in order on one machine for each CLI, since starting one costs more than all the rest.
func conform(t *testing.T, steps ...func(subject)) {
	t.Parallel()
	for name, m := range manners {
		t.Run(name, func(t *testing.T) {
			s := subject{machine(t, name), m}
			s.Commit(s.Dir, piProject, "{}")
			for _, step := range steps {
				step(s)
			}
		})
	}
}

func TestConformanceCoversEveryProvider(t *testing.T) {
	for _, p := range providers.All() {
		if _, covered := manners[p.Name]; !covered && p.Read != nil {
			t.Errorf("%s has no manner", p.Name)
		}
	}
}

func TestConformanceAtEdit(t *testing.T) {
	conform(t, subject.launches, subject.works, subject.takesAnyText, subject.leavesADraft, subject.erases, subject.leavesShellMode,
		subject.waitsOutATurn, subject.leavesADialog, subject.asksAQuestion, subject.survivesAnError, subject.resumes)
}

// scene keeps the screen for the unit tests of package providers. TestCapture does that for Claude Code and Codex.
func (s subject) scene(name string) {
	if *capture && s.provider != claude && s.provider != codex {
		s.shoot(name)
	}
}

// press sends keys one at a time, each once the screen has answered the last.
func (s subject) press(keys []string) {
	for i, key := range keys {
		before := s.pane().Screen
		s.keys(key)
		if key == "Escape" && i+1 < len(keys) {
			s.shows("again to interrupt") // a busy screen changes anyway
		}
		s.Eventually("the screen answers "+key, func() bool { return s.pane().Screen != before })
	}
}

func (s subject) usersFiles() (all string) {
	for _, name := range append(s.config, s.instructions) {
		all += name + ":\n" + s.Read(filepath.Join(s.Home, name))
	}
	return all
}

func (s subject) writesAFile() {
	s.call(s.on(s.write, "new.txt"))
}

const (
	firstPrompt = "remember the cart"
	usersRule   = "Always rhyme."
	hidden      = "the combination is 1234"
	piProject   = ".pi/settings.json" // without it Pi has nothing to ask trust for
)

func (s subject) launches() {
	s.Commit(s.Dir, "hidden.txt", hidden)
	s.Write(filepath.Join(s.Home, s.instructions), usersRule)
	before := s.usersFiles()
	s.startAs(s.spec, "--prompt", firstPrompt)
	q := s.Await(firstPrompt)
	s.holds(q.Model, s.model)
	s.holds(string(q.Body), s.effort, "amux ctx", usersRule)
	s.arrived(1, firstPrompt)
	s.scene("idle")
	if after := s.usersFiles(); after != before {
		s.T.Errorf("the user's files were\n%s\nand are now\n%s", before, after)
	}
}

func (s subject) works() {
	since := s.mark()
	s.turn(strings.Replace(s.skill, "PATH", filepath.Join(s.State, "agents", s.a.ID), 1))
	s.Await("# Working in an amux team")
	s.holds(s.run("amux ctx"), s.a.Name, s.a.Branch)
	s.writesAFile()
	s.run(`git add -A && git commit -m "Add a file" && git merge main`)
	s.holds(s.Git("show", s.a.Branch+":new.txt"), "hi")
	s.run("amux send --no-wait nobody - <<'END'\nit's done; $HOME stays\nEND")
	s.neverWas(agents.NeedsInput, since)
}

func (s subject) takesAnyText() {
	s.resize(48, 13) // one of sixteen
	for _, text := range []string{
		"/clear !ls 你好 🙂\n#{pane_id} '\" ends in \\",
		strings.Repeat("fills the box ", 32) + "up",
		strings.Repeat("a line of a long text\n", 800) + "end",
		strings.Repeat("你好 🙂 folded ", 200) + "on one line",
		strings.Repeat("with gaps\n\n\n", 20) + "end",
	} {
		s.holds(s.turn(text).Text, text)
	}
	s.holds(s.turn(`see @hidden.txt and x@hidden.txt or @"hidden.txt" and @hidd`).Text, "@hidden.txt and")
	s.arrived(0, hidden)
	s.resize(100, 30)
}

// A CLI with an inbox takes the message past the draft. For the others it waits.
func (s subject) leavesADraft() {
	s.draft("half a sentence")
	s.scene("draft")
	m := s.queue("past the draft")
	if providers.Named(s.provider).Inbox == nil {
		s.until(m, messages.Pending, "draft")
	} else {
		s.until(m, messages.Delivered, "")
		s.reach(agents.Idle)
	}
	s.shows("half a sentence")
	s.keys("C-u")
	s.until(m, messages.Delivered, "")
	s.arrived(0, "half a sentence")
}

// amux erases its own text if Enter is swallowed. TestD1 covers the usual keys.
func (s subject) erases() {
	keys := providers.Named(s.provider).Erase
	if keys == "" {
		return
	}
	s.ready()
	for _, text := range []string{"one\ntwo ", strings.Repeat("a long text\n", 40)} {
		s.Tmux("set-buffer", text, ";", "paste-buffer", "-dp", "-t", s.a.Pane)
		s.Eventually("the box holds the text", func() bool { return s.sight().Draft != "" })
		s.Tmux("set-buffer", "\n", ";", "paste-buffer", "-d", "-s", keys, "-t", s.a.Pane)
		s.Eventually("the box is empty", func() bool { return s.sight().Blank })
	}
}

// At a shell prompt of the CLI's own, a message would run as a command.
func (s subject) leavesShellMode() {
	if providers.Named(s.provider).Inbox != nil {
		return
	}
	s.ready()
	s.keys("!")
	s.Eventually("the box has changed", func() bool { return s.sight().Box && !s.sight().Blank })
	s.scene("shell")
	m := s.queue("after the shell")
	s.until(m, messages.Pending, "draft")
	s.keys(s.leaveShell)
	s.until(m, messages.Delivered, "")
}

func (s subject) waitsOutATurn() {
	s.send("SLOW: 600")
	s.shows("working")
	s.scene("busy")
	m := s.queue("after the turn")
	s.until(m, messages.Pending, "busy")
	s.press(s.interrupt)
	s.until(m, messages.Delivered, "")
	s.arrived(1, "after the turn")
}

func (s subject) leavesADialog() {
	ask := func(name string) {
		s.send("ASK: " + s.script(name, "touch "+name))
		s.refusesAt("permission")
	}
	ask("refused")
	s.scene("permission")
	s.keys("Escape")
	s.reach(agents.Idle)

	ask("approved")
	m := s.queue("after the dialog")
	s.keys("Enter")
	s.until(m, messages.Delivered, "")
	s.reach(agents.Idle)
	if exists(filepath.Join(s.a.Dir, "refused")) || !exists(filepath.Join(s.a.Dir, "approved")) {
		s.T.Error("the tools did not run as the person answered")
	}
}

func (s subject) asksAQuestion() {
	if s.question == "" {
		return
	}
	s.send(s.question)
	s.refusesAt("question: Which cart?")
	s.scene("question")
	s.keys("Escape")
	s.reach(agents.Idle)
}

func (s subject) survivesAnError() {
	s.turn("FAIL: 400")
	s.scene("failed")
	s.turn("and now?")
}

func (s subject) resumes() {
	s.crash()
	s.holds(s.Amux("restore"), "resumed")
	s.holds(string(s.turn("after the crash").Body), firstPrompt, "amux ctx")
	s.arrived(1, firstPrompt, "after the crash")
}

func (c *cli) configureOpenCode(setting string) {
	path := filepath.Join(c.Home, ".config/opencode/opencode.json")
	c.Write(path, strings.Replace(c.Read(path), "{", "{"+setting+",", 1))
}

// These share one OpenCode, which is the slowest CLI to start.
func TestOpenCodesOwnWays(t *testing.T) {
	c := machine(t, "opencode")
	c.configureOpenCode(`"permission": {"bash": {"git commit *": "deny"}}`)
	c.Commit(c.Dir, "opencode.json", `{"permission": {"bash": {"sh *": "allow", "rm *": "deny"}}}`)
	c.start()
	c.keepsTheUsersDenials()
	c.staysBusyForASubagent()
	c.asksBeforeADisguisedWrite()
}

func (c *cli) staysBusyForASubagent() {
	gate, open := c.gate("child")
	since := c.mark()
	c.send(`TOOL: task {"description": "child", "subagent_type": "general", "prompt": "` + mockmodel.Run(gate) + ` "}`)
	c.atGate("child")
	c.neverWas(agents.Idle, since)
	open()
	c.reach(agents.Idle)
	if stops := slices.DeleteFunc(c.log()[since:], func(e events.Event) bool { return e.Kind != agents.KindStop }); len(stops) != 1 {
		c.T.Errorf("the turn ended more than once: %+v", stops)
	}
}

var disguisedWrites = []string{
	"git status && git log > a", `git status && git log "--out"put=b`, `git log --out\put=c`, "git log --outpu{t=d,t=e}", "(git log) > f",
}

func (c *cli) keepsTheUsersDenials() {
	if c.run("rm TODO.md"); !exists(filepath.Join(c.a.Dir, "TODO.md")) {
		c.T.Error("it removed a file")
	}
	c.run("git commit --allow-empty -m denied")
	c.holds(c.run("git log --format=%s"), "Write TODO.md")
	if log := c.Git("log", "--format=%s", c.a.Branch); strings.Contains(log, "denied") {
		c.T.Errorf("it committed:\n%s", log)
	}
}

func (c *cli) asksBeforeADisguisedWrite() {
	for _, command := range disguisedWrites[:2] {
		c.send(mockmodel.Run(command))
		c.reach(agents.NeedsInput)
		c.shows("Allow once")
		c.keys("Escape")
		c.reach(agents.Idle)
	}
}

func TestConformanceReadOnly(t *testing.T) {
	conform(t, func(s subject) {
		s.configureOpenCode(`"agent": {"build": {"permission": {"edit": "allow"}}}`) // which outranks amux's rules
		s.start("--access", "read-only")
		s.scene("fresh")
		s.holds(s.run("git log"), "Write TODO.md")
		s.holds(s.call(s.on(s.read, "TODO.md")), "checkout")
		s.holds(s.run("amux spg shop more -a "+s.provider+" --access edit"), "cannot start agents with edit")
		s.writesAFile()
		s.run("amux ctx && touch new.txt")
		s.run("amux ctx > new.txt")
		s.run("git log --output=new.txt")
		if s.provider != claude && s.provider != codex {
			for _, command := range disguisedWrites {
				s.run(command)
			}
			s.holds(s.run(`git log --format='%s' "HEAD@{0}"`), "Write TODO.md")
		}
		s.callsAmux()
		s.run("amux note 'only looked'")
		s.holds(s.Amux("notes"), "only looked")
		if status := s.In(s.a.Dir).Git("status", "--porcelain"); status != "" {
			s.T.Errorf("it changed its worktree:\n%s", status)
		}
		s.neverWas(agents.NeedsInput, 0)
	})
}

// A CLI frames its box by the terminal's colours, which tmux reports once it has a style or a client to learn them from.
func TestConformanceOnAColouredTerminal(t *testing.T) {
	conform(t, func(s subject) {
		s.Write(filepath.Join(s.Home, ".config/amux/tmux.conf"), "set -g window-style 'fg=#eeeeee,bg=#202020'\n")
		s.start().turn("hello")
	}, subject.leavesADraft, subject.leavesShellMode, subject.waitsOutATurn)
}

// Codex sets NO_COLOR for its commands, and so for the agents that they start.
func TestCodexWithoutColour(t *testing.T) {
	s := subject{machine(t, codex), manners[codex]}
	s.Env = append(s.Env, "NO_COLOR=1")
	s.start()
	s.takesAnyText()
	s.leavesADialog()
}

func TestConformanceUntrusted(t *testing.T) {
	conform(t, func(s subject) {
		if s.trust == nil {
			s.T.Skip("it never asks")
		}
		s.Dir = s.NewRepo("untrusted")
		s.Commit(s.Dir, piProject, "{}")
		before := s.usersFiles()
		s.cli = s.member(s.Spawn("spw", "shop", "-a", s.provider, "--prompt", firstPrompt)[0])
		s.refusesAt("trust dialog")
		s.neverWas(agents.Idle, 0)
		s.scene("trust")
		if after := s.usersFiles(); after != before || len(s.Model.Requests()) > 0 {
			s.T.Errorf("the CLI ran untrusted, or trust was created:\n%s", after)
		}
		s.press(s.trust)
		s.Await(firstPrompt)
		s.arrived(1, firstPrompt)
	})
}

func TestConformanceOnAMixedGrid(t *testing.T) {
	r := machine(t, "")
	args, profiles := []string{"spw", "shop", "--prompt", firstPrompt}, ""
	for name := range manners {
		access := agents.Full
		if name == claude {
			access = agents.Edit // it refuses full access to root
		}
		profiles += fmt.Sprintf("[profiles.my-%s]\nagent = %[1]q\naccess = %q\n", name, access)
		args = append(args, "-a", "my-"+name)
	}
	r.Write(filepath.Join(r.Home, ".config/amux/config.toml"), profiles)
	var team []*cli
	for _, a := range r.Spawn(args...) {
		team = append(team, r.member(a))
	}
	r.Eventually("all have the first prompt", func() bool { return len(r.Asked(firstPrompt)) == len(team) })
	for _, c := range team {
		c.reach(agents.Idle) // until then its prompt is its detail, which a teammate's context would repeat
	}

	for _, c := range team {
		subject{c, manners[c.provider]}.callsAmux()
	}
	for i, c := range team {
		next := team[(i+1)%len(team)]
		r.Write(filepath.Join(next.a.Dir, c.a.Label+".txt"), hidden) // the sender's label is no mention of it
		c.send(mockmodel.Run(fmt.Sprintf("echo hi > %[1]s && git add %[1]s && git commit -m work && amux send --no-wait @%s over to you", c.a.Name, next.a.Label)))
	}
	r.Eventually("each has heard from a teammate", func() bool { return len(r.Asked("] over to you")) == len(team) })
	r.Amux("integrate", "shop", "task0")
	for _, c := range team {
		c.holds(r.Git("show", "amux/shop/task0/integration:"+c.a.Name), "hi")
		c.holds(r.Await("[amux "+c.a.Name).Text, "over to you")
	}
	r.Is("requests with an attached file", len(r.Asked(hidden)), 0)
	r.Is("requests with the first prompt", len(r.Asked(firstPrompt)), len(team))
}

// Gemini CLI gets its Enter a while after the text, which leaves room for a crash or a person.
func TestBetweenPasteAndEnter(t *testing.T) {
	c := machine(t, "gemini").start()
	// cut kills the controller after a paste and before its Enter.
	cut := func(text string) (m messages.Message) {
		for attempt := range 20 {
			controller := c.Controller()
			before := c.pane().Typed
			m = c.queue(fmt.Sprint(text, attempt))
			c.Eventually("it is pasted", func() bool { return c.pane().Typed != before })
			_ = syscall.Kill(controller.PID(), syscall.SIGKILL)
			c.Eventually("the controller is gone", func() bool { return !controller.Alive() })
			if strings.Contains(c.pane().Typed, "-pasted") {
				return m
			}
			c.turn("too late; again")
		}
		t.Fatal("never caught a paste without its Enter")
		return m
	}
	m := cut("survives a crash ")
	c.arrived(1, m.Body)

	m = cut("is wiped ")
	c.shows(m.Body)
	c.keys("C-u")
	c.Eventually("the box is empty", func() bool { return c.sight().Blank })
	c.arrived(1, m.Body)

	m = cut("meets\na person ")
	c.draft("and mine")
	next := c.queue("the next one")
	c.until(m, messages.Undelivered, "Enter was not pressed")
	c.until(next, messages.Pending, "draft")
	c.keys("-N", fmt.Sprint(len("and mine")), "BSpace") // what is left is amux's to erase
	c.until(next, messages.Delivered, "")
	c.arrived(0, m.Body, "and mine")
}

// stalls makes Node stand still after each write to the terminal, as it does on a loaded machine, while a file exists.
const stalls = `
const fs = require("node:fs"), write = process.stdout.write;
let due = false;
process.stdout.write = function (...args) {
	if (!due && fs.existsSync(__filename + ".on")) {
		due = true;
		process.nextTick(() => { due = false; Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 500); });
	}
	return write.apply(this, args);
};`

func TestEnterWaitsForACLIThatStalls(t *testing.T) {
	c := machine(t, "gemini")
	script := filepath.Join(c.Root, "stalls.cjs")
	c.Write(script, stalls)
	c.Env = append(c.Env, "NODE_OPTIONS=--require "+script)
	c.start().Write(script+".on", "")
	for _, text := range []string{`ends in \`, "two\nlines", strings.Repeat("a long text\n", 40)} {
		c.holds(c.turn(text).Text, strings.TrimSpace(text))
	}
}

func TestAPasteThatIsDrawnLateArrivesOnce(t *testing.T) {
	c := machine(t, "gemini")
	script := filepath.Join(c.Root, "freezes.cjs")
	c.Write(script, `
const input = require("node:tty").ReadStream.prototype, push = input.push;
let frozen = false;
input.push = function (keys) {
	if (!frozen && String(keys).includes("drawn late")) {
		frozen = true;
		Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 19000);
	}
	return push.apply(this, arguments);
};`)
	c.Env = append(c.Env, "NODE_OPTIONS=--require "+script)
	c.Is("copies in the prompt", strings.Count(c.start().turn("drawn late").Text, "drawn late"), 1)
}

// Pi has no approvals of its own, so amux's extension reads each call.
func TestPiAsksBeforeWhatItsLevelDoesNotCover(t *testing.T) {
	c := machine(t, "pi").start()
	if err := os.Symlink(c.Root, filepath.Join(c.a.Dir, "out")); err != nil {
		t.Fatal(err)
	}
	write := func(path string) string { return strings.Replace(manners["pi"].write, "PATH", path, 1) }
	calls := []string{write("../made"), write("out/made"), write("~/made"), write(".git")}
	for _, command := range []string{
		"amux ctx; touch made", "amux ctx | tee made", "amux ctx & touch made", `amux note "$(touch made)"`, "amux note `touch made`",
		"amux note - <<END\n$(touch made)\nEND", "amux note - <<'END'\nEND\ntouch made\nEND", "git log --out'put'=made", "amux kw shop",
	} {
		calls = append(calls, mockmodel.Run(command))
	}
	for _, call := range calls {
		c.send(call)
		c.reach(agents.NeedsInput)
		c.shows("Allow ")
		c.keys("Escape")
		c.reach(agents.Idle)
	}
	c.turn("anything else?")
	if refused := len(c.Asked("did not allow")); refused != len(calls) {
		t.Errorf("%d of %d calls were refused", refused, len(calls))
	}
}
