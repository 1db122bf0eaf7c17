package monitor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"amux/agents"
	"amux/cmd/tui"
	"amux/internal/text"
	"amux/providers"
)

const headerHeight, footerHeight = 2, 1

// layout is the size of each region.
type layout struct {
	width, tree, side int
	body, recent      int // recent includes its rule
}

func (m *model) layout() layout {
	const narrowestSide, shortestWithRecent, shortestRecent = 20, 14, 3
	l := layout{width: min(m.width, cmp.Or(m.opts.Width, m.width))}
	l.tree = min(l.width, cmp.Or(m.opts.TreeWidth, max(51, l.width/2-2)))
	l.side = l.width - l.tree - 1
	if l.side < narrowestSide || len(m.lines) == 0 {
		l.tree, l.side = l.width, 0
	}
	if m.height >= shortestWithRecent {
		l.recent = min(m.height/5, recentEntries) + 1
		if spare := m.height - headerHeight - footerHeight - len(m.lines); spare >= shortestRecent {
			l.recent = min(l.recent, spare) // history gives way if that shows every agent
		}
	}
	l.body = max(1, m.height-headerHeight-footerHeight-l.recent)
	return l
}

func (m *model) View() tea.View { return tui.Frame(m.draw()) }

func (m *model) draw() string {
	l := m.layout()
	if l.width <= 0 {
		return ""
	}
	more := ""
	if hidden := len(m.lines) - l.body; hidden > 0 && !m.help {
		row := m.current() // its headings may have scrolled away
		more = fmt.Sprintf("%s/%s, %d of %d", row.Workspace, row.Task, slices.Index(m.addresses(), m.selected)+1, len(m.rows()))
	}
	out := []string{m.drawHeader(l.width), tui.Rule(more, l.width)}
	left, right := m.drawTree(l.tree, l.body), m.drawSide(l.side-1, l.body)
	if m.help {
		left, l.tree, l.side, l.body, l.recent = helpLines(), l.width, 0, l.body+l.recent, 0
	}
	left, right = tui.Fill(left, l.body), tui.Fill(right, l.body)
	divider := tui.Dim("│") + " "
	for i := range l.body {
		line := tui.Fit(left[i], l.tree)
		if l.side > 0 {
			line += divider + right[i]
		}
		out = append(out, line)
	}
	if l.recent > 0 {
		out = append(out, tui.Rule("recent", l.width))
		out = append(out, tui.Fill(m.drawRecent(l.width, l.recent-1), l.recent-1)...)
	}
	if !m.still {
		out = append(out, tui.Fit(m.drawFooter(), l.width))
	}
	return strings.Join(out[:min(len(out), m.height)], "\n")
}

func (m *model) drawHeader(width int) string {
	counts := map[agents.State]int{}
	var tokens providers.Tokens
	for _, row := range m.data.Agents {
		if row.Phase != agents.Outside {
			counts[row.State]++
		}
		tokens = tokens.Plus(row.Tokens)
	}
	left := tui.Escalated(len(m.data.Escalated)) + tui.Tally(counts)
	if title := " " + tui.Bold("amux") + "  " + text.Count(len(m.data.Agents), "agent") + " "; ansi.StringWidth(title+left) <= width {
		left = title + left
	}
	return tui.Spread(left, tui.Dim(spent(tokens))+" ", width)
}

// drawSide describes the selected agent, above the end of its screen.
func (m *model) drawSide(width, height int) []string {
	row := m.current()
	if width <= 0 || row.Name == "" {
		return nil
	}
	out := []string{tui.Spread(tui.Bold(row.Name)+" "+spec(&row), tui.Dim(strings.TrimSpace(strings.TrimPrefix(row.Address(), row.Name)))+" ", width)}
	say := func(style ansi.Style, s string) {
		out = append(out, tui.Paint(style, tui.Wrap(text.Line(s, 300), width, min(2, height/2-len(out))))...)
	}
	say(tui.LookOf(row.State).Style.Reverse(false), row.Detail)
	if row.Card != 0 {
		say(tui.Tint(tui.Violet), row.Card.String()+" "+row.CardTitle)
	}
	if row.Restorable {
		say(tui.Tint(tui.Grey), "amux restore brings it back")
	}
	var facts []string
	roomy := height >= 20 // or else the screen needs the lines, and the tree has these figures
	for _, fact := range []struct {
		holds bool
		words string
	}{
		{row.Role != "", row.Role}, {row.Attention != "", string(row.Attention)},
		{roomy && row.Ahead > 0, text.Count(row.Ahead, "commit") + " ahead"}, {roomy && row.Dirty > 0, fmt.Sprint(row.Dirty, " uncommitted")},
		{roomy && row.Queued > 0, text.Count(row.Queued, "message") + " queued"}, {row.Merge != "", "merge: " + string(row.Merge)},
		{roomy && row.Tokens.Total() > 0, spent(row.Tokens)},
	} {
		if fact.holds {
			facts = append(facts, fact.words)
		}
	}
	say(tui.Tint(tui.Grey), strings.Join(facts, ", "))
	for _, clash := range row.Conflicts {
		say(tui.Tint(tui.Red), clash.String())
	}
	out = append(out, tui.Rule("", width))
	return append(out, m.preview.Lines(width, height-len(out))...)
}

func (m *model) drawRecent(width, height int) (out []string) {
	for _, e := range m.data.Recent[max(0, len(m.data.Recent)-height):] {
		style := tui.Tint(tui.Violet)
		if l := tui.LookOf(agents.State(e.What)); l.Word != "start" || e.What == string(agents.Starting) {
			style = l.Style.Reverse(false)
		} else if e.What == "blocker" {
			style = tui.Tint(tui.Red)
		}
		out = append(out, tui.Fit(" "+tui.Dim(e.Time.Local().Format("15:04:05"))+" "+tui.Fit(e.Who, 14)+" "+tui.Fit(style.Styled(e.What), 12)+e.Text, width))
	}
	return out
}

func (m *model) drawFooter() string {
	switch {
	case m.help:
		return tui.Keys("any key", "back")
	case m.filter.Typing:
		return m.filter.Prompt(m.layout().width)
	case m.err != "" || m.notice != "":
		return " " + tui.Tint(tui.Orange).Styled(text.Line(cmp.Or(m.err, m.notice), 300))
	case m.filter.String() != "":
		return m.filter.Hint() + tui.Keys("enter", "go to pane", "q", "quit")
	}
	return tui.Keys("↑↓", "select", "n", "who needs input", "enter", "go to pane", "/", "filter", "?", "help", "q", "quit")
}

func helpLines() []string {
	return tui.Help([][2]string{
		{"↑ ↓ j k", "select; also the wheel, a click, PgUp, PgDn, g and G"},
		{"n, tab", "select the next agent that needs input"},
		{"enter", "go to its pane; also a second click"},
		{"/", "filter by name, task, provider, role, card, state or detail"},
		{"q", "quit"},
		{},
		{"Ctrl-b d", "after enter from outside amux, back to this monitor"},
		{"Ctrl-b a", "from any pane, the monitor in a popup"},
		{"Ctrl-b b", "from any pane, the board in a popup"},
		{"Ctrl-b N", "from any pane, the next agent that needs input"},
		{"Ctrl-b z", "in a small pane, fill the window with it, and back"},
		{},
		{"↑2", "commits that the integration branch lacks"},
		{"±2", "files with uncommitted changes"},
		{"»2", "queued messages"},
		{"⇢ ✓ ✗", "in the merge queue; merged; would conflict, or was not merged"},
		{"#2 ⚑", "the card that it holds; cards that wait for you on the board"},
	})
}
