package messages

import (
	"strings"
	"testing"
)

func TestEnterIsOnlyForABoxThatEndsAsTheMessageDoes(t *testing.T) {
	m := Message{ID: 7, Signature: "user", Body: "please read @cart.go, then the tests 🙂"}
	for draft, want := range map[string]bool{
		"[amux user message #7] please read \\@cart.go,\nthen the tests 🙂":    true,
		"mine[amux user message #7] please read \\@cart.go, then the tests 🙂": false, "then the tests 🙂 ?": false, "/": false,
		m.Text() + " " + m.Text(): false,
		"then the  █\ntests █":    true, "[Pasted Text: 9 lines]": false,
		"[amux user message #7] please read": false, "then the tests 🙂 and": false, "[Pasted ~3 lines] and": false, "mine": false,
	} {
		if m.endsAs(draft) != want {
			t.Errorf("%q: want %v", draft, want)
		}
	}
}

func TestAPlaceholderMustFitTheMessage(t *testing.T) {
	short, lines, line := "hi", strings.Repeat("line\n", 8)+"end", strings.Repeat("x", 977) // 1,000 with its envelope
	for _, c := range []struct {
		body, draft string
		want        bool
	}{
		{lines, "[Pasted Text: 9 lines]", true}, {lines, "[Pasted Text: 9 lines #2]", true}, {lines, "[Pasted ~9 lines]", true},
		{lines, "[Pasted text #1 +8 lines]", true}, {lines, "[paste #12 +9 lines]", true},
		{lines, "[Pasted Text: 19 lines]", false}, {lines, "[Pasted ~1 lines]", false}, {lines, "[Pasted Text: 1300 chars]", false},
		{lines, "[Pasted ~9 lines] and", false}, {lines, "[Pasted ~9 lines] [Pasted ~9 lines]", false},
		{line, "[Pasted Content 1001 chars]", true}, {line, "[Pasted text #3]", false}, {line, "[Pasted ~1 lines]", true},
		{line, "[Pasted Text: 1300 chars]", false}, {line, "[Pasted Text: 999 chars]", false},
		{strings.Repeat("你@\t", 300), "[Pasted Text: 1224 chars]", true},
		{strings.Repeat("你", 2000), "[Pasted Content 1500 chars]", false},
		{line, "[Pasted Text: 1001\nchars]", true}, {lines, "[Pasted\n~9 lines]", true}, // in a narrow pane
		{short, "[Pasted ~1 lines]", false}, {short, "[Pasted text #1]", false},
	} {
		if (Message{ID: 7, Signature: "user", Body: c.body}).mayFoldTo(c.draft) != c.want {
			t.Errorf("%q for %.20q: want %v", c.draft, c.body, c.want)
		}
	}
}
