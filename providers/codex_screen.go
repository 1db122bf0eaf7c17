package providers

import (
	"cmp"
	"slices"
	"strings"

	"amux/agents"
	"amux/tmuxctl"
)

var codexStartDialogs = []dialog{
	{"trust and continue", "trust dialog"}, {"trust this folder", "trust dialog"}, {"open restricted", "trust dialog"},
	{"hooks need review", "hook review dialog"}, {"try new model", "model update dialog"}, {"update now", "update dialog"},
	{"sign in with", "login dialog"},
}

var codexDialogs = []dialog{
	{"enter select", "menu dialog"}, {"enter continue", "dialog"}, {"enter confirm", "dialog"}, {"to confirm", "dialog"},
}

func codexRead(pane tmuxctl.Pane, _ Contact) Sight {
	s := newScreen(pane.Screen)
	sight := codexBox(s, pane)
	// The box is drawn before the start-up dialogs and looks the same mid-turn, so the title decides.
	switch activity, _, _ := strings.Cut(pane.Title, " | "); {
	case strings.TrimSpace(pane.Screen) == "": // the title is still that of the pane's last run
	case strings.HasSuffix(activity, "Action Required"):
		sight.State, sight.Dialog = agents.NeedsInput, PermissionDialog
	case strings.HasSuffix(activity, "Working"), strings.HasSuffix(activity, "Thinking"), strings.HasSuffix(activity, "Waiting"):
		sight.State = agents.Busy
	case sight.Box && activity == "Ready":
		sight.State = agents.Idle
	case !sight.Box && !pane.CursorShown:
		if activity != "Ready" { // later, such a phrase is part of the conversation
			sight.Dialog = s.findDialog(codexStartDialogs)
		}
		if sight.Dialog = cmp.Or(sight.Dialog, s.findDialog(codexDialogs)); sight.Dialog != "" {
			sight.State = agents.NeedsInput
		}
	}
	return sight
}

const codexPrompt, codexShellPrompt = "› ", "! "

// codexBox reads the box that holds the cursor. Menus hide the cursor, and their choices start like a prompt.
func codexBox(s screen, pane tmuxctl.Pane) Sight {
	b, ruled := s.findBox(codexPrompt, codexShellPrompt)
	if !ruled {
		b = codexUnruled(s)
	}
	if !pane.CursorShown || pane.CursorY < b.first || pane.CursorY >= b.end {
		return Sight{}
	}
	sight := s.look(b, codexPrompt)
	// With no rule to end it, only the placeholder proves that no text follows.
	sight.Blank = sight.Blank && (ruled || placeholder(s.styled[b.first]))
	// While a conversation opens, it shows a heading and a box with no status line.
	if strings.Trim(s.below(b), "─ \n") == "? for shortcuts" {
		above := strings.Join(s.plain[:b.first], "\n")
		sight.Early = strings.Contains(above, ">_ OpenAI Codex") && !strings.Contains(above, codexPrompt)
	}
	return sight
}

// codexUnruled finds the box where Codex draws no rules: under NO_COLOR, and on a terminal that reports
// its background. It starts at the last line that is not indented, and a blank line parts it from the footer.
func codexUnruled(s screen) box {
	end, footer := 0, false
	for i, line := range slices.Backward(s.plain) {
		switch {
		case line == "":
			if footer && end == 0 {
				end = i
			}
		case strings.HasPrefix(line, " "):
			footer = true
		case strings.HasPrefix(line+" ", codexPrompt), strings.HasPrefix(line+" ", codexShellPrompt):
			return box{i, end}
		default:
			return box{}
		}
	}
	return box{}
}
