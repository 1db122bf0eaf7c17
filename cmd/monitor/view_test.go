package monitor

import (
	"fmt"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
	"pgregory.net/rapid"

	"amux/agents"
	"amux/board"
	"amux/cmd/tui"
	"amux/internal/seeded"
	"amux/ops"
)

var states = []agents.State{agents.Idle, agents.Busy, agents.NeedsInput, agents.Starting, agents.Dead}

// crowd is a monitor of agents in tasks of 16, with the same words wherever there can be any.
func crowd(count int, words string, opts Options) *model {
	var data overviewMsg
	for i := range count {
		var row ops.Row
		row.ID = fmt.Sprint(i)
		row.Name, row.Workspace, row.Task = fmt.Sprintf("agent-%03d", i%64), fmt.Sprint("shop", i/64), fmt.Sprint("task", i/16)
		row.State, row.Detail, row.Command, row.Ahead, row.Tokens.Input = states[i%len(states)], words, words, i, int64(i)<<12
		row.Role, row.CardTitle, row.Card = words, words, board.ID(i%3)
		data.Data.Agents = append(data.Data.Agents, row)
	}
	m := &model{opts: opts}
	m.Update(data)
	m.Update(tui.Screen{Name: m.selected, Text: strings.Repeat("\x1b[41m"+strings.Repeat("合", 150)+"\n", 80)})
	return m
}

func TestEveryFrameFitsAndShowsTheSelection(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.SampledFrom([]string{"a", " ", "合計", "🛒", "e\u0301", "\n", "\t", "\x1b[2J", "longer-than-a-column"}), 0, 30).Draw(t, "words")
		widths := rapid.SampledFrom([]int{0, 0, 20, 45, 300})
		m := crowd(rapid.SampledFrom([]int{0, 1, 16, 256}).Draw(t, "agents"), strings.Join(words, ""), Options{Width: widths.Draw(t, "-W"), TreeWidth: widths.Draw(t, "-T")})
		for range 4 {
			size := tea.WindowSizeMsg{Width: rapid.IntRange(1, 220).Draw(t, "width"), Height: rapid.IntRange(1, 70).Draw(t, "height")}
			m.Update(size)
			m.Update(tea.KeyPressMsg{Code: rapid.SampledFrom([]rune{'j', 'k', 'n', 'G', 'g', '?', tea.KeyPgDown}).Draw(t, "key")})
			frame := m.draw()
			lines := strings.Split(frame, "\n")
			for _, line := range lines {
				if ansi.StringWidth(line) > size.Width || strings.Contains(line, "\x1b[2J") || strings.Contains(line, "\t") {
					t.Fatalf("too wide, or not text: %q", line)
				}
			}
			if len(lines) != size.Height {
				t.Fatalf("%d lines", len(lines))
			}
			if size.Width >= 20 && size.Height >= 4 && !m.help && m.selected != "" && !strings.Contains(ansi.Strip(frame), "▶ "+m.current().Name) {
				t.Fatalf("%s is not shown:\n%s", m.selected, frame)
			}
		}
	})
}

func TestSmallScreenShowsSixteenAgentsAndEveryCount(t *testing.T) {
	for count, wants := range map[int][]string{16: {"shop0", "agent-000", "agent-015", "recent"}, 256: {"51 needs-input", "52 idle", "51 dead", "3 of 256"}} {
		m := crowd(count, "", Options{})
		m.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
		for _, want := range wants {
			if frame := ansi.Strip(m.draw()); !strings.Contains(frame, want) {
				t.Errorf("no %q in:\n%s", want, frame)
			}
		}
	}
}
