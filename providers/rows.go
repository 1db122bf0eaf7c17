package providers

import "strings"

// eraseByLine empties a box in which Ctrl-U stops at the start of a line: end of line, then Ctrl-U and a backspace for each.
var eraseByLine = "\x05" + strings.Repeat("\x15\x7f", 31)

// around finds the run of like lines that holds line y.
func (s screen) around(y int, like func(string) bool) box {
	b := box{y, y + 1}
	for b.first > 0 && like(s.plain[b.first-1]) {
		b.first--
	}
	for b.end < len(s.plain) && like(s.plain[b.end]) {
		b.end++
	}
	return b
}

// boxHolding is the sight of a box with these rows. atStart tells an empty row from one of spaces.
func boxHolding(rows []string, atStart bool) Sight {
	draft := strings.TrimSpace(strings.Join(rows, "\n"))
	return Sight{Box: true, Draft: draft, Blank: draft == "" && len(rows) == 1 && atStart}
}

// shellBox is a box in shell mode. Its text is left out: were it taken for amux's own paste, Enter would run it.
var shellBox = Sight{Box: true}
