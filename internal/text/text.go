// Package text makes other people's words safe to type, store and show.
package text

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Clean leaves text that no terminal acts on: line ends become \n, and other control
// characters except tab are dropped, as is a byte-order mark.
func Clean(s string) string {
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		switch {
		case r == '\r':
			return '\n'
		case r == '\n', r == '\t':
			return r
		case unicode.IsControl(r), r == '\uFEFF':
			return -1
		}
		return r
	}, strings.ReplaceAll(s, "\r\n", "\n")))
}

// Show spells out the characters that a terminal would act on, keeping newlines and tabs.
func Show(s string) string {
	var out strings.Builder
	for _, r := range s {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Line puts s on one line of at most limit characters, safe to show.
func Line(s string, limit int) string {
	var out strings.Builder
	for word := range strings.FieldsSeq(s) {
		if out.Len() > (limit+1)*utf8.UTFMax {
			break
		}
		out.WriteString(" " + Show(word[:min(len(word), (limit+1)*utf8.UTFMax)]))
	}
	line := []rune(strings.TrimPrefix(out.String(), " "))
	if len(line) > limit {
		return string(line[:limit-1]) + "…"
	}
	return string(line)
}

// Count is "1 commit" or "2 commits".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// List names the first few items and counts the rest.
func List(items []string) string {
	const shown = 10
	if len(items) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:shown], ", "), len(items)-shown)
	}
	return strings.Join(items, ", ")
}
