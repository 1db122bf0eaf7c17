package providers

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"unicode"

	"amux/agents"
	"amux/internal/files"
	"amux/internal/proc"
	"amux/tmuxctl"
)

const claudeInboxVariable = "CLAUDE_CODE_MESSAGING_SOCKET"

// Claude Code silently drops what exceeds these: a bucket of 30 messages that refills at 30 a minute, and 1 MiB a line.
const (
	claudeInboxPerMinute = 25
	claudeInboxLine      = 1 << 20
)

// claudeDisarm puts a backslash before each @ that would attach a file. The CLI drops
// invisible characters before it looks for them.
func claudeDisarm(text string) string {
	var out strings.Builder
	armed := true
	for i, r := range text {
		if r == '@' && armed && i+1 < len(text) && text[i+1] > ' ' {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
		if !unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) {
			armed = unicode.IsSpace(r) || strings.ContainsRune("。、？！", r)
		}
	}
	return out.String()
}

// claudeInbox is the socket on which Claude Code takes messages from other sessions.
type claudeInbox struct{}

func (claudeInbox) Open(c Contact, pane tmuxctl.Pane, text string, recent int) bool {
	// In bypass mode a message raises a dialog. A person can switch to that mode, which the footer shows.
	s := newScreen(pane.Screen)
	b, _ := s.findBox(claudePrompt, claudeShellPrompt)
	bypass := c.Agent.Access == agents.Full || strings.Contains(s.below(b), "bypass")
	_, err := os.Stat(c.Inbox)
	return err == nil && !bypass && recent < claudeInboxPerMinute && len(claudeInboxMessage(text)) <= claudeInboxLine &&
		claudeAccepts(c.Agent.Dir, proc.Args(c.Reporter.PID()), proc.Environ(c.Reporter.PID()))
}

// claudeAccepts reports whether the flags and settings of a CLI that runs in dir let other sessions' messages in.
// It tells no sender when they do not. Any source that objects counts, even an outranked one: that costs only a wait.
func claudeAccepts(dir string, args, env []string) bool {
	managed := "/etc/claude-code"
	if runtime.GOOS == "darwin" {
		managed = "/Library/Application Support/ClaudeCode"
	}
	sources, _ := filepath.Glob(managed + "/managed-settings.d/*.json") // the pattern is sound
	config := claudeConfigDir(env)
	sources = append(sources, managed+"/managed-settings.json", config+"/remote-settings.json", config+"/settings.json",
		".claude/settings.json", ".claude/settings.local.json", filepath.Join(proc.Getenv(env, "AMUX_CHECKOUT"), ".claude/settings.local.json"))
	for i, arg := range args {
		flag, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(args) {
			value = args[i+1]
		}
		switch {
		// Where bypass mode is merely allowed, plan mode counts as it.
		case flag == "--dangerously-skip-permissions", flag == "--allow-dangerously-skip-permissions",
			flag == "--permission-mode" && value == "bypassPermissions":
			return false
		case flag == "--settings":
			sources = append(sources, value)
		}
	}
	return !slices.ContainsFunc(sources, func(source string) bool {
		data := []byte(source) // --settings takes JSON too
		if !json.Valid(data) {
			if !filepath.IsAbs(source) {
				source = filepath.Join(dir, source)
			}
			data = files.Tail(source, 1<<20)
		}
		var settings map[string]json.RawMessage
		_ = json.Unmarshal(data, &settings) // most are missing
		inbound, set := settings["crossSessionInbound"]
		return set && string(inbound) != `"accept"` // a value that it does not know holds them too
	})
}

func claudeInboxMessage(text string) []byte {
	var line struct {
		Type    string `json:"type"`
		Message struct {
			Role    string `json:"role"`
			Content string `json:"content"`
		} `json:"message"`
	}
	line.Type, line.Message.Role, line.Message.Content = "user", "user", text
	data, _ := json.Marshal(line) // strings always encode
	return append(data, '\n')
}

func (claudeInbox) Post(ctx context.Context, c Contact, _, text string) error {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", c.Inbox)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrRefused, err)
	}
	defer func() { _ = conn.Close() }()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_, err = conn.Write(claudeInboxMessage(text))
	return err
}

// Recall cannot: the CLI keeps no queue that outlives it, and none that others can edit.
func (claudeInbox) Recall(context.Context, Contact, string) (bool, error) { return false, nil }
