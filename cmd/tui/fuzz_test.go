package tui

import (
	"regexp"
	"strings"
	"testing"

	"github.com/charmbracelet/x/ansi"
)

// FuzzCrop checks that a preview stays within its place, whatever the agent has drawn.
func FuzzCrop(f *testing.F) {
	f.Add("\x1b[31mred\n\n\nstill red\tand \x0eline\x0f\n買い物\n", uint8(5), uint8(2))
	f.Add("\x1b]8;;https://example.com\x1b\\link\nmore\x1b]8;;\x1b\\", uint8(0), uint8(0))
	// tmux prints valid text, and no sequences but styles and links.
	printed := regexp.MustCompile(`\x1b\[[0-9;:]*m|\x1b\]8;[ -~]*\x1b\\|[^\x1b\x80-\x9f]`)
	f.Fuzz(func(t *testing.T, drawn string, width, height uint8) {
		screen := strings.Join(printed.FindAllString(strings.ToValidUTF8(drawn, "?"), -1), "")
		lines := crop(screen, int(width), int(height))
		if len(lines) > int(height) {
			t.Errorf("%d lines", len(lines))
		}
		for _, line := range lines {
			if ansi.StringWidth(line) > int(width) || strings.ContainsAny(line, "\n\t\x0e\x0f") || line != "" && !strings.HasSuffix(line, ansi.ResetStyle) {
				t.Errorf("the line %q", line)
			}
		}
	})
}

func TestCropDrawsWhatThePaneShows(t *testing.T) {
	const screen = "first\n\x1b[31ma\tb買\tc\n\n\n\x0elq\x1b[1mqk\x0f lq\n\n"
	if got := ansi.Strip(strings.Join(crop(screen, 40, 3), "\n")); got != "a       b買     c\n\n┌──┐ lq" {
		t.Errorf("got %q", got)
	}
}
