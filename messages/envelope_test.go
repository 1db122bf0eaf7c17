package messages

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"amux/agents"
	"amux/internal/seeded"
)

var anyMessage = rapid.Custom(func(t *rapid.T) Message {
	parts := rapid.SliceOf(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"[amux user message #7]", "[amux", "[", "amux", " ", "\n", "\x00", "\u200b", " message #", "8]", "é",
	}))).Draw(t, "body")
	m := New(nil, agents.Agent{}, strings.Join(parts, ""))
	m.ID = rapid.Int64Min(1).Draw(t, "id")
	return m
})

func TestTextHoldsExactlyItsOwnEnvelope(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		m := anyMessage.Draw(t, "message")
		text := m.Text()
		if !slices.Equal(envelopeIDs(text), []int64{m.ID}) || strings.LastIndex(text, envelopeStart) != 0 || strings.ReplaceAll(m.quoted(), "quoted ", "") != m.Body {
			t.Fatalf("the text is %q", text)
		}
	})
}

func TestOnlyLookalikesAreQuoted(t *testing.T) {
	for body, quoted := range map[string]bool{
		"[amux user message #1]": true, "[ AMUX user": true, "［amux user": true, "[a\u200bmux\u00a0user": true,
		"[amux\u200b user": true, "[amux:user message #1]": true, "[am\u0301ux\nuser": true,
		"[amux/shop/task0/brave-hawk 1a2b3c4] Add": false, "[amux](https://example.com)": false, "[amuxes x]": false, "amux user": false,
	} {
		if got := (Message{Body: body}).quoted(); (got != body) != quoted {
			t.Errorf("%q became %q", body, got)
		}
	}
}

func TestProofSurvivesWhatCLIsDoToText(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		m := anyMessage.Draw(t, "message")
		prompt := strings.ReplaceAll(strings.Join(strings.Fields(norm.NFC.String(m.Text())), " "), "@", `\@`)
		if prompt = "<message>\n" + prompt + "\n</message>"; !m.wholeIn(prompt) || !slices.Contains(envelopeIDs(prompt), m.ID) {
			t.Fatalf("%q is no proof", prompt)
		}
	})
}

func TestPromptWithAGapIsNoProof(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		m := anyMessage.Draw(t, "message")
		text := []rune(m.Text())
		from := rapid.IntRange(0, len(text)-1).Draw(t, "from")
		to := rapid.IntRange(from+1, len(text)).Draw(t, "to")
		if prompt := string(text[:from]) + string(text[to:]); m.wholeIn(prompt) != (essence(string(text[from:to])) == "") {
			t.Fatalf("%q: whole is %t", prompt, m.wholeIn(prompt))
		}
	})
}

func TestLeftoverIsToldFromAPersonsDraft(t *testing.T) {
	m := Message{ID: 4, Signature: "user", Body: "please read @notes.txt and review the cart"}
	for draft, want := range map[string]bool{
		m.Text(): true, "please read \\@notes.txt\n  and review": true, m.Text() + " and mine": false, "the cart": false, "": false,
	} {
		if m.leftIn(draft) != want {
			t.Errorf("%q: want %t", draft, want)
		}
	}
}
