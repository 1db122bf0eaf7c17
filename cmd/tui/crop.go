package tui

import (
	"slices"
	"strings"

	uv "github.com/charmbracelet/ultraviolet"
	"github.com/charmbracelet/x/ansi"
)

// crop returns the last lines of a captured screen, each with its own colours and none that leak.
func crop(screen string, width, height int) (lines []string) {
	// tmux lets a colour run on from one line to the next, and spells overline in a way that would be read as blinking.
	cells := uv.NewStyledString(strings.ReplaceAll(untab(drawBoxes(screen)), "\x1b[5:3m", "") + "\n").Lines(ansi.GraphemeWidth)
	gap := false
	for _, row := range slices.Backward(cells) {
		if len(lines) >= height {
			break
		}
		if !slices.ContainsFunc(row, func(c uv.Cell) bool { return strings.TrimSpace(c.Content) != "" }) {
			gap = len(lines) > 0 // a CLI keeps its box at the bottom, far from what it last said
			continue
		}
		if gap {
			lines, gap = append(lines, ""), false
		}
		lines = append(lines, ansi.Truncate(row.Render(), width, "")+ansi.ResetStyle)
	}
	lines = lines[:min(len(lines), max(0, height))]
	slices.Reverse(lines)
	return lines
}

// untab fills out the tabs that tmux keeps from 3.6 on.
func untab(screen string) string {
	const stop = 8
	var out strings.Builder
	for line := range strings.Lines(screen) {
		for before, after, found := strings.Cut(line, "\t"); found; before, after, found = strings.Cut(line, "\t") {
			out.WriteString(before + strings.Repeat(" ", stop-ansi.StringWidth(before)%stop))
			line = after
		}
		out.WriteString(line)
	}
	return out.String()
}

// drawBoxes replaces the letters that stand for lines between Shift Out and Shift In, as curses programs write them.
func drawBoxes(screen string) string {
	const letters = "jklmnqtuvwx"
	boxes, shifted, inSequence := []rune("┘┐┌└┼─├┤┴┬│"), false, false
	return strings.Map(func(r rune) rune {
		switch i := strings.IndexRune(letters, r); {
		case r == ansi.SO || r == ansi.SI:
			shifted = r == ansi.SO
			return -1
		case r == ansi.ESC || inSequence:
			inSequence = r != 'm'
		case shifted && i >= 0:
			return boxes[i]
		}
		return r
	}, screen)
}
