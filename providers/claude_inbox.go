package providers

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/sys/unix"

	"amux/agents"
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
	bypass := c.Agent.Access == agents.Full || strings.Contains(s.below(b), "bypass") || slices.ContainsFunc(proc.Args(c.Reporter.PID()), func(arg string) bool {
		return arg == "--dangerously-skip-permissions" || strings.TrimPrefix(arg, "--permission-mode=") == "bypassPermissions"
	})
	_, err := os.Stat(c.Inbox)
	return err == nil && !bypass && recent < claudeInboxPerMinute && len(claudeInboxMessage(text)) <= claudeInboxLine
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

// Post avoids package net, whose resolver would link every hook against more of the C library.
func (claudeInbox) Post(ctx context.Context, c Contact, _, text string) error {
	fd, err := unix.Socket(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	unix.CloseOnExec(fd)
	if err = unix.SetNonblock(fd, true); err == nil {
		err = unix.Connect(fd, &unix.SockaddrUnix{Name: c.Inbox})
	}
	conn := os.NewFile(uintptr(fd), c.Inbox)
	defer conn.Close()
	if err != nil {
		return fmt.Errorf("%w: connect to %s: %w", ErrRefused, c.Inbox, err)
	}
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_, err = conn.Write(claudeInboxMessage(text))
	return err
}

// Recall cannot: the CLI keeps no queue that outlives it, and none that others can edit.
func (claudeInbox) Recall(context.Context, Contact, string) (bool, error) { return false, nil }
