package kanban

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

// crowd is a board with so many cards in each column, and the same words wherever there can be any.
func crowd(words string, counts ...int) *model {
	w, id := ops.Wall{Holdup: "every job is taken"}, board.ID(0)
	w.Name, w.Jobs = "shop", 2
	for i, name := range []string{"todo", "plan", "build", "review", "review", "done"} {
		c := ops.Column{Name: name, Phase: i > 0 && i < 4}
		for range counts[i] {
			id++
			t := ops.Tile{ID: id, Title: words, Type: "task", Detail: words}
			if id%2 == 0 {
				t.State, t.Assignee, t.Escalation, t.Forecast = agents.Busy, "brave-hawk", words, "conflict in "+words
			}
			c.Cards = append(c.Cards, t)
		}
		w.Columns = append(w.Columns, c)
	}
	m := &model{}
	m.Update(tui.Reading[snapshot]{Data: snapshot{walls: []ops.Wall{w}}})
	return m
}

func TestEveryFrameFitsAndShowsTheSelection(t *testing.T) {
	seeded.Check(t, func(t *rapid.T) {
		words := strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{"a", " ", "合計", "🛒", "e\u0301", "\n", "\t", "\x1b[2J", "longer-than-a-column"}), 0, 30).Draw(t, "words"), "")
		m := crowd(words, rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, 3, 200}), 6, 6).Draw(t, "cards")...)
		for range 6 {
			size := tea.WindowSizeMsg{Width: rapid.IntRange(1, 220).Draw(t, "width"), Height: rapid.IntRange(1, 70).Draw(t, "height")}
			m.Update(size)
			switch key := rapid.SampledFrom([]rune{'j', 'k', 'h', 'l', 'l', 'n', 'G', 'p', 'e', '?', tea.KeyEscape, tea.KeyPgDown, 'D', 'C'}).Draw(t, "key"); key {
			case 'D':
				m.Update(diffPage(1, ops.DiffResult{Diff: words, Branch: words}))
			case 'C':
				m.Update(&page{card: 2, detail: &ops.CardDetail{Title: words, Body: words, Escalation: words, Comments: []board.Note{{Author: "user", Text: words}}}})
			default:
				m.Update(tea.KeyPressMsg{Code: key})
			}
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
			if c := m.current(); size.Width >= 20 && size.Height >= 14 && m.page == nil && c != nil && !strings.Contains(ansi.Strip(frame), fmt.Sprint("▶ ", c.ID)) {
				t.Fatalf("%s is not shown:\n%s", c.ID, frame)
			}
		}
	})
}

func TestSmallScreenCountsEveryColumnWhereverTheSelectionIs(t *testing.T) {
	m := crowd("Total the cart", 100, 2, 3, 4, 5, 60)
	m.Update(tea.WindowSizeMsg{Width: 80, Height: 24})
	for _, key := range "hllllll" {
		m.Update(tea.KeyPressMsg{Code: key})
		for _, want := range []string{"todo 100", "plan 2", "build 3", "review 4", "your review 5", "done 60", "87 cards for you", "autopilot on", "every job is taken"} {
			if frame := ansi.Strip(m.draw()); !strings.Contains(frame, want) {
				t.Fatalf("no %q in:\n%s", want, frame)
			}
		}
	}
}
