package providers

import (
	"cmp"
	"context"
	_ "embed"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"amux/agents"
	"amux/tmuxctl"
)

var pi = Provider{
	Name: "pi", Package: "@earendil-works/pi-coding-agent", Tested: "1.12.0", Greets: true, EarlyBox: true,
	Keys:    []string{"ANTHROPIC_", "OPENAI_", "GEMINI_API_KEY", "OPENROUTER_API_KEY"},
	Markers: []string{"AI_AGENT", "PI_CODING_AGENT", "PI_SESSION_ID", "PI_SESSION_FILE", "PI_PROVIDER", "PI_MODEL", "PI_REASONING_LEVEL"},
	Trusts:  piTrusts,
	Args:    piArgs,
	Command: flatCommand,
	Read:    piRead,
	Erase:   eraseByLine,
}

//go:embed pi.js
var piExtension string

func piArgs(_ context.Context, l Launch) ([]string, error) {
	args := []string{"--extension", l.path("amux.js"), "--skill", l.path("skills")}
	if l.inheritsTrust(piTrustRules()) {
		args = append(args, "--approve")
	}
	args = flags(args, "--model", l.Agent.Model, "--thinking", l.Agent.Effort, "--session-id", l.Resume, "--", l.Prompt)
	return args, l.writePlugin("amux.js", piExtension)
}

func piTrustRules() (rules []trustRule) {
	config := atHome(cmp.Or(os.Getenv("PI_CODING_AGENT_DIR"), "~/.pi/agent"))
	for dir, trusted := range readTrust[*bool](filepath.Join(config, "trust.json")) {
		if trusted != nil {
			rules = append(rules, trustRule{dir, *trusted})
		}
	}
	return rules
}

var piDialogs = []dialog{
	{"trust project folder", "trust dialog"}, {"do not trust", "trust dialog"},
	{"→ yes no", "dialog"}, {"enter select", "dialog"}, {"enter submit", "dialog"},
}

func piRead(pane tmuxctl.Pane, _ Contact) Sight {
	s := newScreen(pane.Screen)
	// A menu stands between the same two rules as the box, but never has the cursor on a blank line.
	b, found := s.findBox("")
	if found = found && b.first <= pane.CursorY && pane.CursorY < b.end; !found {
		b = box{0, len(s.plain)}
	}
	if name := (screen{plain: s.plain[b.first:b.end]}).findDialog(piDialogs); name != "" {
		return Sight{State: agents.NeedsInput, Dialog: name}
	}
	if !found {
		return Sight{}
	}
	sight := boxHolding(s.plain[b.first:b.end], pane.CursorX == 0)
	if strings.ContainsFunc(s.plain[b.first-1], func(r rune) bool { return unicode.Is(unicode.Braille, r) }) { // a spinner in the upper rule
		sight.State = agents.Busy
	} else {
		sight.State, sight.Guess = agents.Idle, !sight.Blank
	}
	return sight
}

func piTrusts(checkout string) bool { return closestRule(piTrustRules(), checkout).Trusted }
