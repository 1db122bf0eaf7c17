package kanban

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"amux/cmd/tui"
	"amux/internal/text"
	"amux/ops"
)

// The widths of a column with cards, its gutter included.
const narrowest, widest = 20, 48

// span picks the columns that fit, the selected one among them, and shares out the width. An empty one needs only its heading.
func (m *model) span() (widths []int) {
	least := func(c ops.Column) int {
		if len(c.Cards) == 0 {
			return ansi.StringWidth(heading(c)) + 3
		}
		return narrowest
	}
	need := func(from, to int) (sum int) {
		for _, c := range m.columns[from:to] {
			sum += least(c)
		}
		return sum
	}
	m.left = min(m.left, m.col)
	for m.left < m.col && need(m.left, m.col+1) > m.width {
		m.left++
	}
	end := m.col + 1
	for end < len(m.columns) && need(m.left, end+1) <= m.width {
		end++
	}
	for m.left > 0 && need(m.left-1, end) <= m.width {
		m.left--
	}
	shown := m.columns[m.left:end]
	for _, c := range shown {
		widths = append(widths, min(least(c), m.width))
	}
	// Cards get what is spare up to a comfortable width, then empty columns catch up, and then all grow alike.
	spare := m.width - need(m.left, end)
	for _, limit := range [][2]int{{30, 0}, {widest, widest}} {
		for w := range widest {
			for i, c := range shown {
				if spare > 0 && widths[i] == w && (w < limit[1] || w < limit[0] && len(c.Cards) > 0) {
					widths[i], spare = w+1, spare-1
				}
			}
		}
	}
	return widths
}

// drawColumns returns the lines of the columns, under a rule that names those off either side.
func (m *model) drawColumns(y, height int) []string {
	widths := m.span()
	out, x := make([]string, max(height, 1)), 0
	for i, width := range widths {
		for n, line := range tui.Fill(m.drawColumn(m.left+i, spot{x: x, y: y + 1, width: width, height: height - 1}), height-1) {
			out[n+1] += tui.Fit(line, width)
		}
		x += width
	}
	beyond := func(format string, columns []ops.Column) string {
		var names []string
		for _, c := range columns {
			if len(c.Cards) > 0 {
				names = append(names, label(c))
			}
		}
		if len(names) == 0 {
			return ""
		}
		return fmt.Sprintf(format, strings.Join(names, ", "))
	}
	out[0] = tui.Spread(beyond(" ← %s", m.columns[:m.left]), beyond("%s → ", m.columns[m.left+len(widths):]), m.width)
	return out
}

// label is a column's heading and count, flagged if one of its cards needs a person.
func label(c ops.Column) string {
	if len(c.Cards) == 0 {
		return tui.Dim(heading(c))
	}
	style, flag := ansi.NewStyle(), ""
	if c.Phase {
		style = tui.Tint(tui.Blue)
	}
	if slices.ContainsFunc(c.Cards, func(t ops.Tile) bool { return waitsForPerson(&t) }) {
		flag = tui.Tint(tui.Orange).Styled(" ⚑")
	}
	return style.Bold().Styled(heading(c)) + tui.Dim(fmt.Sprint(" ", len(c.Cards))) + flag
}

// drawColumn draws only the cards in view, and notes where they are.
func (m *model) drawColumn(col int, area spot) []string {
	c := m.columns[col]
	out := []string{"  " + label(c), "  " + tui.Rule("", area.width-3)}
	tile := func(row int) []string { return m.drawTile(&c.Cards[row], area.width, col == m.col && row == m.row) }
	// lowest is the first card on screen when the given one is the last.
	lowest := func(row int) int {
		for room := area.height - len(out) - 1 - len(tile(row)); row > 0; row-- {
			room -= len(tile(row-1)) + 1
			if room < 0 {
				break
			}
		}
		return row
	}
	if len(c.Cards) == 0 {
		return out
	}
	top := min(m.tops[heading(c)], lowest(len(c.Cards)-1))
	if col == m.col {
		top = max(min(top, m.row), lowest(m.row))
	}
	m.tops[heading(c)] = top
	if top > 0 {
		out[1] = "  " + tui.Rule(fmt.Sprint("↑ ", top), area.width-3)
	}
	for row := top; row < len(c.Cards); row++ {
		lines := tile(row)
		if len(out) > area.height { // the one card has taken the last line
			break
		}
		if row > top && len(out)+len(lines) >= area.height {
			return append(tui.Fill(out, area.height-1), tui.Dim(fmt.Sprintf("  ↓ %d more", len(c.Cards)-row)))
		}
		m.spots = append(m.spots, spot{area.x, area.y + len(out), area.width, len(lines), col, row})
		out = append(append(out, lines...), "")
	}
	return out
}

func (m *model) drawTile(t *ops.Tile, width int, selected bool) []string {
	id, style, idStyle := t.ID.String(), ansi.NewStyle(), tui.Tint(tui.Violet)
	if selected {
		style, idStyle = style.Bold(), idStyle.Bold()
	}
	lines := tui.Wrap(id+" "+text.Line(t.Title, 300), width-3, 2)
	for i, line := range lines {
		if rest, numbered := strings.CutPrefix(line, id); i == 0 && numbered {
			lines[i] = idStyle.Styled(id) + style.Styled(rest)
		} else {
			lines[i] = style.Styled(line)
		}
	}
	if len(m.walls) > 1 {
		lines = append(lines, tui.Dim("in "+t.Workspace))
	}
	for _, f := range facts(t) {
		lines = append(lines, f.String())
	}
	lines = append(lines, escalation(t, width-3, 2)...)
	for i, line := range lines {
		gutter := " "
		if selected && i == 0 {
			gutter = tui.Cursor()
		} else if selected {
			gutter = tui.Tint(tui.Violet).Styled("│")
		}
		lines[i] = gutter + " " + tui.Fit(line, width-3)
	}
	return lines
}

func escalation(t *ops.Tile, width, most int) []string {
	if t.Escalation == "" {
		return nil
	}
	return tui.Paint(tui.Tint(tui.Orange).Bold(), tui.Wrap("⚑ "+text.Line(t.Escalation, 1000), width, most))
}
