package kanban

import (
	"fmt"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"amux/agents"
	"amux/board"
	"amux/cmd/tui"
	"amux/internal/text"
	"amux/ops"
)

// heading names a column. A workflow may have a phase called review too, so the last review says whose it is.
func heading(c ops.Column) string {
	switch {
	case !c.Phase && c.Name == string(board.Review):
		return "your review"
	case c.Phase && slices.Contains([]string{"todo", "active", "done"}, c.Name):
		return c.Name + " phase"
	}
	return text.Line(c.Name, 40)
}

func autopilot(w ops.Wall) string {
	if w.Jobs == 0 {
		return "autopilot off"
	}
	return fmt.Sprintf("autopilot on, %d of %d running", w.Running, w.Jobs)
}

// fact is one thing that is said of a card.
type fact struct {
	mark, words string
	style       ansi.Style
}

func (f fact) String() string { return f.style.Styled(strings.TrimSpace(f.mark + " " + f.words)) }

// facts is what is going on about a card, but for its escalation.
func facts(t *ops.Tile) (all []fact) {
	grey := tui.Tint(tui.Grey)
	add := func(holds bool, mark, words string, style ansi.Style) {
		if holds {
			all = append(all, fact{mark, text.Line(words, 300), style})
		}
	}
	l, open := tui.LookOf(t.State), t.Status != board.Done
	add(t.State != "", l.Mark, l.Word+" "+t.Assignee, l.Style.Reverse(false))
	add(t.State == "" && t.Assignee != "" && t.Workflow == "", "", t.Assignee, grey)
	add(t.Status == board.Assigned, "", "not picked yet", grey)
	add(t.Status == board.Blocked && t.Escalation == "", "✗", "blocked", tui.Tint(tui.Red))
	if t.Phase != "" && t.Escalation == "" {
		add(t.Step == board.Entering, "·", "starting", grey)
		add(t.Step == board.Gated, "◆", "yours to move", tui.Tint(tui.Orange))
		add(t.Step == board.Landing, "⇢", "landing", tui.Tint(tui.Blue))
	}
	add(open && t.Waits > 0, "◷", "after "+t.After.String(), tui.Tint(tui.Violet))
	add(open && t.Waits == 0 && len(t.After) > 0, "↳", "builds on "+t.After.String(), grey)
	switch {
	case !open:
	case t.Forecast == board.MergesCleanly:
		add(true, "✓", "merges cleanly", tui.Tint(tui.Green))
	case strings.HasPrefix(t.Forecast, board.ConflictIn):
		add(true, "✗", t.Forecast, tui.Tint(tui.Red))
	default:
		add(t.Forecast != "", "✓", t.Forecast, grey)
	}
	add(open && len(t.Participants) > 0, "", "with "+strings.Join(t.Participants, " "), grey)
	add(t.Children.Total > 0, "", t.Children.String(), grey)
	add(open && t.Type != "task", "", t.Type, grey)
	return all
}

// waitsForPerson reports whether nothing will become of a card under way until a person acts.
func waitsForPerson(t *ops.Tile) bool {
	return t.Escalation != "" || t.State == agents.NeedsInput || t.Phase != "" && t.Step == board.Gated
}

// Text is the boards as plain text, with every card on a line and nothing cut short.
func Text(walls []ops.Wall) string {
	var out strings.Builder
	for _, w := range walls {
		fmt.Fprintf(&out, "\n%s: %s\n", w.Name, strings.TrimSuffix(autopilot(w)+"; "+w.Holdup, "; "))
		for _, c := range w.Columns {
			if len(c.Cards) > 0 {
				fmt.Fprintf(&out, "\n%s (%d)\n", heading(c), len(c.Cards))
			}
			for _, t := range c.Cards {
				var words []string
				for _, f := range facts(&t) {
					words = append(words, f.words)
				}
				if t.Escalation != "" {
					words = append(words, "needs you: "+t.Escalation)
				}
				fmt.Fprintf(&out, "  %s %s%s\n", t.ID, t.Title, strings.TrimSuffix("  ["+strings.Join(words, "; ")+"]", "  []"))
			}
		}
	}
	return text.Show(strings.TrimPrefix(out.String(), "\n"))
}
