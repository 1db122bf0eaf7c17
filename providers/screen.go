package providers

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"amux/agents"
)

// Sight is what a look at a CLI shows.
type Sight struct {
	// State is "" when the look does not tell.
	State agents.State
	// Guess means that a busy CLI can look the same, as in a pane too narrow for its footer.
	Guess bool
	// Dialog names what waits for an answer.
	Dialog string
	// Background means that the CLI is at work, but perhaps only on a subagent.
	Background bool
	// Box is whether the input box is on the screen, and Draft is what it holds.
	Box   bool
	Draft string
	// Blank means that the box holds nothing, not even an empty line.
	Blank bool
	// Early means that the box may be a stand-in for one that is still starting, which can lose an Enter.
	Early bool
}

// Unreadable is the reason given for a screen with neither a box nor a known dialog.
const Unreadable = "amux cannot read this screen; it may be a menu, or a version of the CLI that amux does not know"

// PermissionDialog names the dialog that asks whether a tool may run.
const PermissionDialog = "permission dialog"

// screen is a captured pane.
type screen struct {
	styled []string
	plain  []string
}

func newScreen(capture string) screen {
	s := screen{styled: strings.Split(capture, "\n")}
	for _, line := range s.styled {
		s.plain = append(s.plain, strings.TrimRight(ansi.Strip(line), " "))
	}
	return s
}

// box is the place of an input box: the lines between the screen's last two rules.
type box struct{ first, end int }

// findBox looks for a box whose first line starts with one of the prompts.
func (s screen) findBox(prompts ...string) (box, bool) {
	end := -1
	for i, line := range slices.Backward(s.plain) {
		if !strings.HasPrefix(line, "─") || !strings.HasSuffix(line, "─") {
			continue
		}
		if end < 0 {
			end = i
			continue
		}
		for _, prompt := range prompts {
			if strings.HasPrefix(s.plain[i+1]+" ", prompt) {
				return box{i + 1, end}, true
			}
		}
		break
	}
	return box{}, false
}

// look fills in what the box holds. prompt is how an ordinary one starts; any other start is a mode a person chose.
func (s screen) look(b box, prompt string) Sight {
	sight := Sight{Box: true}
	typed, ordinary := strings.CutPrefix(s.plain[b.first]+" ", prompt)
	if ordinary && b.end == b.first+1 && (strings.TrimSpace(typed) == "" || placeholder(s.styled[b.first])) {
		sight.Blank = true
		return sight
	}
	sight.Draft = strings.TrimSpace(typed + "\n" + strings.Join(s.plain[b.first+1:b.end], "\n"))
	return sight
}

// placeholder reports whether a box's line is dim after its prompt, but for the cell under a drawn cursor.
func placeholder(line string) bool {
	var dim, inverse, sawDim bool
	var state byte
	for cell := 0; line != ""; {
		seq, width, n, next := ansi.DecodeSequence(line, state, nil)
		line, state = line[max(n, 1):], next
		switch {
		case width == 0 && strings.HasPrefix(seq, "\x1b[") && strings.HasSuffix(seq, "m"):
			dim, inverse = applySGR(seq[2:len(seq)-1], dim, inverse)
		case width == 0:
		default:
			if cell++; cell > 2 && seq != " " && !dim && (cell != 3 || !inverse) {
				return false
			}
			sawDim = sawDim || cell > 2 && dim && seq != " "
		}
	}
	return sawDim
}

func applySGR(parameters string, dim, inverse bool) (bool, bool) {
	p := strings.Split(parameters, ";")
	for i := 0; i < len(p); i++ {
		switch p[i] {
		case "", "0":
			dim, inverse = false, false
		case "2", "22":
			dim = p[i] == "2"
		case "7", "27":
			inverse = p[i] == "7"
		case "38", "48", "58": // a colour's numbers are not attributes
			if i += 2; i-1 < len(p) && p[i-1] == "2" {
				i += 2
			}
		}
	}
	return dim, inverse
}

// dialog is a question that a CLI asks, known by a phrase in it.
type dialog struct{ phrase, name string }

// findDialog names the first of the dialogs whose phrase is on the screen, however it wraps.
func (s screen) findDialog(known []dialog) string {
	all := strings.ToLower(strings.Join(strings.Fields(strings.Join(s.plain, " ")), " "))
	for _, d := range known {
		if strings.Contains(all, d.phrase) {
			return d.name
		}
	}
	return ""
}

func (s screen) below(b box) string { return strings.Join(s.plain[b.end:], "\n") }
