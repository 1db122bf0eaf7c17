package guest

import (
	"bytes"
	"maps"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// historyLimit is how much output a new pane is shown.
const historyLimit = 256 << 10

// history is the agent's recent output, and the modes and title that older output left in force.
type history struct {
	recent []byte
	modes  map[string]string // by number, the sequence that last set or reset it
	title  string
}

func (h *history) add(p []byte) {
	if h.recent = append(h.recent, p...); len(h.recent) < 2*historyLimit {
		return
	}
	if h.modes == nil {
		h.modes = map[string]string{}
	}
	rest := h.recent
	for len(rest) > historyLimit {
		var seq string
		seq, rest = next(rest)
		if numbers, ok := strings.CutPrefix(seq, "\x1b[?"); ok && (strings.HasSuffix(seq, "h") || strings.HasSuffix(seq, "l")) {
			for number := range strings.SplitSeq(numbers[:len(numbers)-1], ";") {
				if len(number) <= 4 && strings.Trim(number, "0123456789") == "" { // as every real mode is, which bounds the map
					h.modes[number] = "\x1b[?" + number + seq[len(seq)-1:]
				}
			}
		} else if strings.HasPrefix(seq, "\x1b]0;") || strings.HasPrefix(seq, "\x1b]2;") {
			h.title = seq
		}
	}
	h.recent = bytes.Clone(rest)
}

// replay brings a terminal to where the agent believes it is. Questions are left out: their answers would arrive as keys.
func (h *history) replay() []byte {
	out := []byte(ansi.ResetInitialState + h.title + strings.Join(slices.Sorted(maps.Values(h.modes)), ""))
	for rest := h.recent; len(rest) > 0; {
		var seq string
		if seq, rest = next(rest); asks(seq) {
			seq = string(rune(ansi.CAN)) // it too ends a sequence that was left open, which would run on into what follows
		}
		out = append(out, seq...)
	}
	return out
}

// next splits off one escape sequence, or the text before the next.
func next(p []byte) (string, []byte) {
	n := bytes.IndexByte(p, ansi.ESC)
	if n < 0 {
		n = len(p)
	}
	if n = min(n, 4096); n == 0 {
		_, _, n, _ = ansi.DecodeSequence(p, 0, nil)
	}
	n = max(n, 1)
	return string(p[:n]), p[n:]
}

func asks(seq string) bool {
	switch {
	case strings.HasPrefix(seq, "\x1b["):
		return strings.ContainsAny(seq[len(seq)-1:], "cnt") || strings.HasSuffix(seq, "$p") || seq == "\x1b[?u" || strings.HasPrefix(seq, "\x1b[>") && strings.HasSuffix(seq, "q")
	case strings.HasPrefix(seq, "\x1b]"):
		return strings.Contains(seq, ";?") || strings.HasPrefix(seq, "\x1b]52;")
	}
	return strings.HasPrefix(seq, "\x1bP") || strings.HasPrefix(seq, "\x1b_")
}
