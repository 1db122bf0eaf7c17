package monitor

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"amux/agents"
	"amux/cmd/tui"
	"amux/internal/text"
	"amux/merge"
	"amux/ops"
)

// columns is the width of each part of an agent's line. Zero leaves it out.
type columns struct{ name, spec, duty, work, tokens, detail int }

// The parts that every line has: the cursor, the state and the time in it.
const fixedWidth = 3 + 10 + 4

// fitColumns sizes the parts to the agents, and narrows the least needed until they fit.
func fitColumns(rows []*ops.Row, width int) (c columns) {
	for _, row := range rows {
		c.name, c.spec = max(c.name, len(row.Name)+1), max(c.spec, min(ansi.StringWidth(spec(row)), 24)+1)
		if w := ansi.StringWidth(work(row)); w > 0 {
			c.work = max(c.work, w+1)
		}
		if w := ansi.StringWidth(duty(row)); w > 0 {
			c.duty = max(c.duty, min(w, 24)+1)
		}
		if row.Tokens.Total() > 0 {
			c.tokens = 5
		}
	}
	over := func() int { return fixedWidth + c.name + c.spec + c.duty + c.work + c.tokens - width }
	c.spec -= max(0, min(over(), c.spec-7))
	if over() > 0 {
		c.tokens = 0
	}
	c.duty -= max(0, min(over(), c.duty-7))
	if over() > 0 {
		c.duty = 0
	}
	if over() > 0 {
		c.spec = 0
	}
	if over() <= -8 {
		c.detail = -over()
	}
	return c
}

// spec is safe to show, though a raw command can hold anything.
func spec(row *ops.Row) string { return text.Line(row.Spec(), 200) }

// duty is an agent's card, whether it takes notices, and its role: the most telling first, since the end may be cut.
func duty(row *ops.Row) string {
	card := ""
	if row.Card != 0 {
		card = row.Card.String()
	}
	return text.Line(card+" "+string(row.Attention)+" "+row.Role, 60)
}

// work sums up a branch and its queue. The help explains the marks.
func work(row *ops.Row) string {
	var parts []string
	for _, part := range []struct {
		mark string
		n    int
	}{{"↑", row.Ahead}, {"±", row.Dirty}, {"»", row.Queued}} {
		if part.n > 0 {
			parts = append(parts, fmt.Sprint(part.mark, part.n))
		}
	}
	switch {
	case row.Merge == merge.Merged:
		parts = append(parts, tui.Tint(tui.Green).Styled("✓"))
	case row.Merge.Open():
		parts = append(parts, tui.Tint(tui.Blue).Styled("⇢"))
	case len(row.Conflicts) > 0, row.Merge != "" && row.Merge != merge.UpToDate:
		parts = append(parts, tui.Tint(tui.Red).Bold().Styled("✗"))
	}
	return strings.Join(parts, " ")
}

func (m *model) drawTree(width, height int) []string {
	if len(m.lines) == 0 {
		if m.filter.String() != "" {
			return []string{"", " No agent matches. Esc clears the filter."}
		}
		advice := " Start some with " + tui.Bold("amux spw NAME") + "."
		if len(m.data.Escalated) > 0 {
			advice = " See what waits for you with " + tui.Bold("amux board") + "."
		}
		return []string{"", " No agents are running.", "", advice}
	}
	c := fitColumns(m.rows(), width)
	var out []string
	for _, l := range m.lines[m.top:min(len(m.lines), m.top+height)] {
		switch l.kind {
		case workspaceLine:
			out = append(out, " "+tui.Tint(tui.Violet).Bold().Styled(l.row.Workspace))
		case taskLine:
			out = append(out, tui.Spread(" "+tui.Dim("└ ")+tui.Bold(l.row.Task), tui.Dim(spent(l.row.TaskTokens))+" ", width))
		default:
			out = append(out, m.drawAgent(l.row, c))
		}
	}
	return out
}

func (m *model) drawAgent(row *ops.Row, c columns) string {
	l := tui.LookOf(row.State)
	cursor, name, detail, tokens := "  ", row.Name, tui.Tint(tui.Grey), ""
	if address(row) == m.selected {
		cursor, name = " "+tui.Cursor(), ansi.NewStyle().Bold().Underline(true).Styled(name)
	}
	if row.Phase == agents.Outside { // amux cannot see what it is doing
		l = tui.Look{Mark: "◇", Word: "joined", Style: tui.Tint(tui.Grey)}
	}
	if row.State == agents.NeedsInput {
		detail = l.Style.Reverse(false)
	}
	if row.Tokens.Total() > 0 {
		tokens = fmt.Sprintf("%4s", amount(row.Tokens.Total()))
	}
	cell := func(s string, width int) string {
		if width == 0 {
			return ""
		}
		return tui.Fit(s, width-1) + " "
	}
	return cursor + " " + cell(name, c.name) + l.Style.Styled(tui.Fit(" "+l.Mark+" "+l.Word, 9)) + " " + tui.Dim(fmt.Sprintf("%3s ", tui.Age(m.now.Sub(row.Since.Local())))) +
		cell(spec(row), c.spec) + cell(tui.Tint(tui.Violet).Styled(duty(row)), c.duty) + cell(work(row), c.work) + cell(tui.Dim(tokens), c.tokens) + cell(detail.Styled(text.Line(row.Detail, 300)), c.detail)
}
