package providers

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"amux/agents"
	"amux/tmuxctl"
)

var opencode = Provider{
	Name: "opencode", Package: "opencode-ai", Tested: "1.19.6",
	Keys:    []string{"ANTHROPIC_", "OPENAI_", "GEMINI_API_KEY", "OPENROUTER_API_KEY", "OPENCODE_API_KEY"},
	Markers: []string{"OPENCODE", "OPENCODE_PID"},
	Args:    opencodeArgs,
	Command: flatCommand,
	Disarm:  opencodeDisarm,
	Read:    opencodeRead,
	// It looks for a file of that name before it takes a paste, so Enter could overtake the text.
	Lag: Lag{Pause: time.Millisecond},
	// Emptying its last line puts the cursor at the very start, so the rest goes forwards: Ctrl-K and Delete.
	Erase: eraseByLine + strings.Repeat("\x0b\x1b[3~", 4),
}

//go:embed opencode.js
var opencodePlugin string

const opencodeConfigVariable = "OPENCODE_CONFIG_CONTENT"

func opencodeArgs(_ context.Context, l Launch) ([]string, error) {
	own, err := usersOwn(opencodeConfigVariable)
	if err != nil {
		return nil, err
	}
	config, err := opencodeConfig(l, cmp.Or(own, "{}"))
	if err != nil {
		return nil, fmt.Errorf("amux adds to %s, which must be plain JSON: %w", opencodeConfigVariable, err)
	}
	args := flags(nil, "--model", l.Agent.Model, "--session", l.Resume, "--prompt", l.Prompt)
	if l.Agent.Access == agents.Full {
		args = append(args, "--auto")
	}
	return args, errors.Join(os.Setenv(opencodeConfigVariable, string(config)), l.writePlugin("amux.js", opencodePlugin))
}

// opencodeConfig adds the plugin and the access level to the user's own inline configuration.
func opencodeConfig(l Launch, own string) ([]byte, error) {
	var config map[string]json.RawMessage
	if err := json.Unmarshal([]byte(own), &config); config == nil || err != nil {
		return nil, cmp.Or(err, errors.New("it is not an object"))
	}
	var plugins []json.RawMessage
	if err := json.Unmarshal(rawJSON(config["plugin"]), &plugins); err != nil {
		return nil, fmt.Errorf("plugin: %w", err)
	}
	config["plugin"] = rawJSON(append(plugins, rawJSON((&url.URL{Scheme: "file", Path: l.path("amux.js")}).String())))

	// The last rule that matches wins, so the user's are kept as text, in their order.
	rules, added := string(rawJSON(config["permission"])), rawJSON(opencodeRules(l))
	switch {
	case rules == "null", rules == "{}":
		config["permission"] = added
	case rules[0] == '"': // one action for everything
		config["permission"] = fmt.Appendf(nil, `{"*":%s,%s`, rules, added[1:])
	case rules[0] == '{':
		config["permission"] = fmt.Appendf(nil, "%s,%s", rules[:len(rules)-1], added[1:])
	default:
		return nil, errors.New("permission is neither an action nor an object")
	}
	return json.Marshal(config)
}

// opencodeRules is the access level, which JSON sorts as it must stand.
// The stars in the tools' names keep these from being merged into the user's rules.
func opencodeRules(l Launch) map[string]json.RawMessage {
	rules := map[string]json.RawMessage{ownName + "_*": rawJSON("allow")} // the MCP server's tools
	if !l.confined() {
		return rules
	}
	otherwise := "ask"
	if l.Agent.Access == agents.ReadOnly {
		otherwise = "deny"
	}
	if l.Agent.Access == agents.ReadOnly || l.guarded() {
		rules["edit*"] = rawJSON(otherwise)
	}
	commands := map[string]string{}
	for _, command := range unasked(l.Agent.Access) {
		commands[command+" *"] = "allow"
		for _, writer := range writers {
			commands[command+" *"+writer+"*"] = otherwise
		}
	}
	rules["bash*"], rules["bash**"] = rawJSON(otherwise), rawJSON(commands)
	return rules
}

func rawJSON[T any](value T) json.RawMessage {
	data, _ := json.Marshal(value) // strings and decoded JSON always encode
	return data
}

// opencodeDisarm spaces out !`command` and @file in a command's arguments, which OpenCode would run and attach with no approval.
func opencodeDisarm(text string) string {
	if !strings.HasPrefix(text, "/") {
		return text
	}
	return regexp.MustCompile(`\B@`).ReplaceAllString(strings.ReplaceAll(text, "!`", "! `"), "@ ")
}

var opencodeDialogs = []dialog{
	{"permission required", "permission dialog"}, {"allow once", "permission dialog"}, {"reject permission", "permission dialog"},
	{"always allow", "permission dialog"}, {"esc dismiss", "question dialog"}, {"type your own answer", "question dialog"},
	{"esc search", "menu dialog"},
}

func opencodeRead(pane tmuxctl.Pane, c Contact) Sight {
	s := newScreen(pane.Screen)
	rows, footer := opencodeBox(s, pane)
	// The box is a blank row, the text, a blank row, and the agent and model, which may wrap.
	gap := len(rows) - 1
	for gap >= 0 && rows[gap] != "" {
		gap--
	}
	about := strings.Join(rows[gap+1:], " ")
	if gap < 2 || about != "Shell" && !strings.Contains(about, "·") {
		if name := s.findDialog(opencodeDialogs); name != "" {
			return Sight{State: agents.NeedsInput, Dialog: name}
		}
		return Sight{}
	}
	text := rows[1:gap]
	atStart := pane.CursorX == opencodeEdge(s.plain[pane.CursorY])+opencodeIndent
	if atStart && strings.HasPrefix(text[0], "Ask anything…") {
		text = []string{""}
	}
	sight := boxHolding(text, atStart)
	if about == "Shell" {
		sight = shellBox
	}
	if sight.State = agents.Idle; strings.ContainsAny(footer, "⬝■") || strings.Contains(footer, "esc interrupt") {
		sight.State = agents.Busy
	}
	// Its screen can be seconds behind its plugin, which reports the end of a turn anyway.
	sight.Guess = sight.State == agents.Idle && c.JustBusy
	return sight
}

// opencodeIndent is how far text stands from the bar at a box's left edge.
const opencodeIndent = 3

// opencodeEdge is the column of the bar that starts a line, or -1.
func opencodeEdge(line string) int {
	if rest := strings.TrimLeft(line, " "); strings.HasPrefix(rest, "┃") {
		return len(line) - len(rest)
	}
	return -1
}

// opencodeBox returns the rows of the barred block that holds the cursor, and what is under it.
// Messages and dialogs have the same bar, and a menu leaves the box in view but takes the cursor.
func opencodeBox(s screen, pane tmuxctl.Pane) (rows []string, footer string) {
	if !pane.CursorShown || pane.CursorY >= len(s.plain) {
		return nil, ""
	}
	edge := opencodeEdge(s.plain[pane.CursorY])
	if edge < 0 {
		return nil, ""
	}
	b := s.around(pane.CursorY, func(line string) bool { return opencodeEdge(line) == edge })
	footer = s.below(b)
	// A wide pane has a sidebar to the right. Some themes draw no lower border to say where that starts.
	border, bordered := strings.CutPrefix(strings.TrimLeft(footer, " "), "╹")
	width := ansi.StringWidth(border[:len(border)-len(strings.TrimLeft(border, "▀"))]) + 1
	for _, line := range s.plain[b.first:b.end] {
		if !bordered {
			const narrowest = 74 // beside a sidebar
			beyond, _, _ := strings.Cut(ansi.TruncateLeft(line, narrowest, ""), "   ")
			width = narrowest + ansi.StringWidth(beyond)
		}
		rows = append(rows, strings.TrimSpace(ansi.Cut(line, edge+1, edge+width)))
	}
	return rows, footer
}
