package monitor

import (
	"fmt"
	"strings"
	"time"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/x/ansi"

	"amux/agents"
	"amux/providers"
)

// The colours read on light and dark terminals: green and red are the theme's own, the rest mid-tones. No meaning rests on colour alone.
const orange, blue, green, red, grey, violet = 166, 32, 2, 1, 244, 98

func tint(colour lipgloss.ANSIColor) lipgloss.Style { return lipgloss.NewStyle().Foreground(colour) }

func bold(s string) string { return lipgloss.NewStyle().Bold(true).Render(s) }
func dim(s string) string  { return tint(grey).Render(s) }

// look is how a state is shown.
type look struct {
	mark, word string
	style      lipgloss.Style
}

func lookOf(s agents.State) look {
	switch s {
	case agents.NeedsInput:
		return look{"!", "input", tint(orange).Bold(true).Reverse(true)}
	case agents.Busy:
		return look{"●", "busy", tint(blue)}
	case agents.Idle:
		return look{"○", "idle", tint(green)}
	case agents.Dead:
		return look{"×", "dead", tint(red)}
	}
	return look{"·", "start", tint(grey)}
}

// fit cuts or pads styled text to a width in cells.
func fit(s string, width int) string {
	if width <= 0 {
		return ""
	}
	s = ansi.Truncate(s, width, "…")
	return s + strings.Repeat(" ", max(0, width-ansi.StringWidth(s)))
}

// spread puts one text at each end of a line. The right one gives way.
func spread(left, right string, width int) string {
	if room := width - ansi.StringWidth(right); ansi.StringWidth(left) < room {
		return fit(left, room) + right
	}
	return fit(left, width)
}

func rule(title string, width int) string {
	if title != "" {
		title = " " + title + " "
	}
	return ansi.Truncate(dim("─"+title+strings.Repeat("─", max(width, 0))), width, "")
}

func age(d time.Duration) string {
	switch {
	case d < clockStep:
		return "now"
	case d < time.Minute:
		return fmt.Sprintf("%.0fs", d.Truncate(clockStep).Seconds())
	case d < time.Hour:
		return fmt.Sprintf("%dm", d/time.Minute)
	case d < 48*time.Hour:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return fmt.Sprintf("%dd", d/(24*time.Hour))
}

// amount fits a count in four cells.
func amount(n int64) string {
	value, unit := float64(n), ""
	for _, next := range []string{"k", "M", "G"} {
		if value >= 999.5 {
			value, unit = value/1000, next
		}
	}
	if unit != "" && value < 9.95 {
		return fmt.Sprintf("%.1f%s", value, unit)
	}
	return fmt.Sprintf("%.0f%s", value, unit)
}

func spent(t providers.Tokens) string {
	switch {
	case t.Cost > 0:
		return fmt.Sprintf("%s tokens, $%.2f", amount(t.Total()), t.Cost)
	case t.Total() > 0:
		return amount(t.Total()) + " tokens"
	}
	return ""
}
