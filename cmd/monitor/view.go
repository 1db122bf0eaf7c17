package monitor

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"amux/agents"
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
	if l.side = l.width - l.tree - 1; l.side < narrowestSide || len(m.lines) == 0 {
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

func (m *model) View() tea.View {
	return tea.View{Content: m.draw(), AltScreen: true, MouseMode: tea.MouseModeCellMotion}
}

func (m *model) draw() string {
	l := m.layout()
	if l.width <= 0 {
		return ""
	}
	more := ""
	if hidden := len(m.lines) - l.body; hidden > 0 && !m.help {
		row := m.current() // its headings may have scrolled away
		more = fmt.Sprintf("%s/%s, %d of %d", row.Workspace, row.Task, slices.Index(m.names(), m.selected)+1, len(m.rows()))
	}
	out := []string{m.drawHeader(l.width), rule(more, l.width)}
	left, right := m.drawTree(l.tree, l.body), m.drawSide(l.side-1, l.body)
	if m.help {
		left, l.tree, l.side, l.body, l.recent = helpLines(), l.width, 0, l.body+l.recent, 0
	}
	at := func(lines []string, i int) string {
		if i < len(lines) {
			return lines[i]
		}
		return ""
	}
	divider := dim("│") + " "
	for i := range l.body {
		line := fit(at(left, i), l.tree)
		if l.side > 0 {
			line += divider + at(right, i)
		}
		out = append(out, line)
	}
	if l.recent > 0 {
		out = append(out, rule("recent", l.width))
		recent := m.drawRecent(l.width, l.recent-1)
		for i := range l.recent - 1 {
			out = append(out, at(recent, i))
		}
	}
	if !m.still {
		out = append(out, fit(m.drawFooter(), l.width))
	}
	return strings.Join(out[:min(len(out), m.height)], "\n")
}

func (m *model) drawHeader(width int) string {
	counts := map[agents.State]int{}
	var tokens providers.Tokens
	for _, row := range m.data.Agents {
		counts[row.State]++
		tokens = tokens.Plus(row.Tokens)
	}
	left := ""
	for _, state := range []agents.State{agents.NeedsInput, agents.Busy, agents.Idle, agents.Starting, agents.Dead} {
		if l := lookOf(state); counts[state] > 0 {
			left += l.style.Render(fmt.Sprintf(" %s %d %s ", l.mark, counts[state], state))
		}
	}
	if title := " " + bold("amux") + "  " + text.Count(len(m.data.Agents), "agent") + " "; ansi.StringWidth(title+left) <= width {
		left = title + left
	}
	return spread(left, dim(spent(tokens))+" ", width)
}

// drawSide describes the selected agent, above the end of its screen.
func (m *model) drawSide(width, height int) []string {
	row := m.current()
	if width <= 0 || row.Name == "" {
		return nil
	}
	out := []string{spread(bold(row.Name)+" "+spec(&row), dim(strings.TrimSpace("@"+row.Label+" "+row.Pane))+" ", width)}
	say := func(style lipgloss.Style, s string) {
		wrapped := strings.Split(ansi.Wrap(text.Line(s, 300), width, ""), "\n")
		for _, line := range wrapped[:min(len(wrapped), 2)] {
			if line != "" && len(out) < height/2 {
				out = append(out, fit(style.Render(line), width))
			}
		}
	}
	say(lookOf(row.State).style.Reverse(false), row.Detail)
	if row.Restorable {
		say(tint(grey), "amux restore brings it back")
	}
	var facts []string
	roomy := height >= 20 // or else the screen needs the lines, and the tree has these figures
	for _, fact := range []struct {
		holds bool
		words string
	}{
		{roomy && row.Ahead > 0, text.Count(row.Ahead, "commit") + " ahead"}, {roomy && row.Dirty > 0, fmt.Sprint(row.Dirty, " uncommitted")},
		{roomy && row.Queued > 0, text.Count(row.Queued, "message") + " queued"}, {row.Merge != "", "merge: " + string(row.Merge)},
		{roomy && row.Tokens.Total() > 0, spent(row.Tokens)},
	} {
		if fact.holds {
			facts = append(facts, fact.words)
		}
	}
	say(tint(grey), strings.Join(facts, ", "))
	for _, clash := range row.Conflicts {
		say(tint(red), clash.String())
	}
	out = append(out, rule("", width))
	if m.screen.name == row.Name {
		out = append(out, crop(m.screen.screen, width, height-len(out))...)
	}
	return out
}

// crop returns the last lines of a captured screen, each with its own colours and none that leak.
func crop(screen string, width, height int) (lines []string) {
	var whole strings.Builder
	w := lipgloss.NewWrapWriter(&whole) // tmux lets a colour run on from one line to the next
	_, _ = io.WriteString(w, strings.NewReplacer("\x0e", "", "\x0f", "", "\t", " ").Replace(screen))
	_ = w.Close()
	gap := false
	for line := range strings.SplitSeq(whole.String(), "\n") {
		if strings.TrimSpace(ansi.Strip(line)) == "" {
			gap = len(lines) > 0 // a CLI keeps its box at the bottom, far from what it last said
			continue
		}
		if gap {
			lines, gap = append(lines, ""), false
		}
		lines = append(lines, ansi.Truncate(line, width, "")+ansi.ResetStyle)
	}
	return lines[min(len(lines), max(0, len(lines)-height)):]
}

func (m *model) drawRecent(width, height int) (out []string) {
	for _, e := range m.data.Recent[max(0, len(m.data.Recent)-height):] {
		style := tint(violet)
		if l := lookOf(agents.State(e.What)); l.word != "start" || e.What == string(agents.Starting) {
			style = l.style.Reverse(false)
		} else if e.What == "blocker" {
			style = tint(red)
		}
		out = append(out, fit(" "+dim(e.Time.Local().Format("15:04:05"))+" "+fit(e.Who, 14)+" "+fit(style.Render(e.What), 12)+e.Text, width))
	}
	return out
}

func (m *model) drawFooter() string {
	keys := func(pairs ...string) (s string) {
		for i := 0; i < len(pairs); i += 2 {
			s += " " + bold(pairs[i]) + " " + dim(pairs[i+1]) + " "
		}
		return s
	}
	switch {
	case m.help:
		return keys("any key", "back")
	case m.typing:
		return " /" + text.Show(m.filter) + "▏ " + keys("enter", "keep", "esc", "clear")
	case m.data.err != "" || m.notice != "":
		return " " + tint(orange).Render(text.Line(cmp.Or(m.data.err, m.notice), 300))
	case m.filter != "":
		return " /" + text.Show(m.filter) + " " + keys("esc", "clear", "enter", "go to pane", "q", "quit")
	}
	return keys("↑↓", "select", "n", "who needs input", "enter", "go to pane", "/", "filter", "?", "help", "q", "quit")
}

func helpLines() (out []string) {
	for _, entry := range [][2]string{
		{"↑ ↓ j k", "select; also the wheel, a click, PgUp, PgDn, g and G"},
		{"n, tab", "select the next agent that needs input"},
		{"enter", "go to its pane; also a second click"},
		{"/", "filter by name, task, provider, state or detail"},
		{"q", "quit"},
		{},
		{"Ctrl-b d", "after enter from outside amux, back to this monitor"},
		{"Ctrl-b a", "from any pane, the monitor in a popup"},
		{"Ctrl-b N", "from any pane, the next agent that needs input"},
		{"Ctrl-b z", "in a small pane, fill the window with it, and back"},
		{},
		{"↑2", "commits that the integration branch lacks"},
		{"±2", "files with uncommitted changes"},
		{"»2", "queued messages"},
		{"⇢ ✓ ✗", "in the merge queue; merged; would conflict, or was not merged"},
	} {
		out = append(out, "  "+fit(bold(entry[0]), 11)+entry[1])
	}
	return out
}
