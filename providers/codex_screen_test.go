package providers

import (
	"slices"
	"strings"
	"testing"

	"amux/tmuxctl"
)

func TestCodexBoxIsEarlyOnlyWhileAConversationOpens(t *testing.T) {
	const heading, rule, box, hint = "  >_ OpenAI Codex (v0.182.0)", "────", "› \x1b[2mAsk Codex to do anything", "  ? for shortcuts"
	for _, c := range []struct {
		lines []string
		want  bool
	}{
		{[]string{heading, rule, box, rule, hint}, true},
		{[]string{heading, "", box, "", hint}, true},
		{[]string{heading, rule, box, rule, "  GPT-6.3 Astra default · ~/shop", hint}, false},
		{[]string{heading, "› hello", rule, box, rule, hint}, false},
		{[]string{"the end of a long answer", rule, box, rule, hint}, false},
	} {
		pane := tmuxctl.Pane{Screen: strings.Join(c.lines, "\n"), Title: "Ready", CursorShown: true, CursorY: slices.Index(c.lines, box)}
		if sight := codexRead(pane, Contact{}); !sight.Blank || sight.Early != c.want {
			t.Errorf("%q: got %+v", c.lines, sight)
		}
	}
}
