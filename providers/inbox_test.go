package providers

import (
	"errors"
	"strings"
	"testing"

	"amux/agents"
)

func TestClaudeDisarm(t *testing.T) {
	// Each % is an @ that the real CLI would take for a file.
	for _, text := range []string{
		"%file", "see %a and\n%b\t%c", `%"a b"`, "见。%文件", "a\u00a0%b", "a\u3000%b", "a \u200b\ufeff%b",
		"me@example.com", "(@a) `@b` \\@c", "a @ b @", "a\u200b@b",
	} {
		if got, want := claudeDisarm(strings.ReplaceAll(text, "%", "@")), strings.ReplaceAll(text, "%", `\@`); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestClaudeInboxIsShutWhereItWouldDropOrAsk(t *testing.T) {
	pane, open := readShot(t, "claude/draft.100").Pane, Contact{Inbox: t.TempDir()}
	bypass, full := pane, open
	bypass.Screen, full.Agent.Access = strings.ReplaceAll(pane.Screen, "accept edits", "bypass permissions"), agents.Full
	if !claude.Inbox.Open(open, pane, "hi", 0) {
		t.Error("it is shut for no reason")
	}
	for why, isOpen := range map[string]bool{
		"with no socket":       claude.Inbox.Open(Contact{}, pane, "hi", 0),
		"in bypass mode":       claude.Inbox.Open(open, bypass, "hi", 0),
		"with full access":     claude.Inbox.Open(full, pane, "hi", 0),
		"at the rate limit":    claude.Inbox.Open(open, pane, "hi", claudeInboxPerMinute),
		"past 1 MiB when JSON": claude.Inbox.Open(open, pane, strings.Repeat("\n", 600_000), 0),
	} {
		if isOpen {
			t.Error("it is open " + why)
		}
	}
	if err := claude.Inbox.Post(t.Context(), open, "", "hi"); !errors.Is(err, ErrRefused) {
		t.Errorf("posting to what is no socket: %v", err)
	}
}

func TestCodexInboxIsOpenOnlyToTheConversationShown(t *testing.T) {
	pane := readShot(t, "codex/draft.100").Pane
	session := strings.TrimSuffix(strings.TrimPrefix(pane.Title, "Ready | "), "...") + "1234567"
	for c, want := range map[Contact]bool{
		{Session: session}: true, {}: false, {Session: "before-new"}: false, {Session: session, Interrupted: true}: false,
	} {
		if codex.Inbox.Open(c, pane, "hi", 0) != want {
			t.Errorf("conversation %q, interrupted %v: want open to be %v", c.Session, c.Interrupted, want)
		}
	}
}
