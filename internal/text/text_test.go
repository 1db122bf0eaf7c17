package text

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"pgregory.net/rapid"

	"amux/internal/seeded"
)

var awkward = rapid.Map(rapid.SliceOf(rapid.OneOf(
	rapid.String(), rapid.SampledFrom([]string{"\r", "\n", "\t", " ", "\x1b[201~", "\x00", "\x7f", "\u009b", "\x9b", "\xc2", "\u202e", "\ufeff", "🙂"}),
)), func(parts []string) string { return strings.Join(parts, "") })

func inert(s string) bool {
	return utf8.ValidString(s) && !strings.ContainsFunc(s, func(r rune) bool { return unicode.IsControl(r) && r != '\n' && r != '\t' })
}

func letters(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return !unicode.IsLetter(r) }), "")
}

func TestCleanKeepsTheWordsAndNoControl(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		s := awkward.Draw(t, "text")
		if got := Clean(s); !inert(got) || Clean(got) != got || letters(got) != letters(s) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestShowIsInertAndStable(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		if got := Show(awkward.Draw(t, "text")); !inert(got) || Show(got) != got || strings.Contains(got, "\u202e") {
			t.Fatalf("got %q", got)
		}
	})
}

func TestLineIsTheStartOfTheTextAndMarksACut(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		s, limit := awkward.Draw(t, "text"), rapid.IntRange(1, 30).Draw(t, "limit")
		want := []rune(Show(strings.Join(strings.Fields(s), " ")))
		if len(want) > limit {
			want = append(want[:limit-1], '…')
		}
		if got := Line(s, limit); got != string(want) {
			t.Fatalf("got %q, want %q", got, string(want))
		}
	})
}

func TestExamples(t *testing.T) {
	for _, c := range [][2]string{
		{Clean(" a\r\nb\rc\x03 "), "a\nb\nc"},
		{Show("\x1b[2J\r\u202e漢\n"), `\x1b[2J\r\u202e漢` + "\n"},
		{Line("🙂🙂 more", 2), "🙂…"},
		{Count(1, "commit") + ", " + Count(0, "file"), "1 commit, 0 files"},
		{List(strings.Split("abcdefghijkl", "")), "a, b, c, d, e, f, g, h, i, j and 2 more"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}
