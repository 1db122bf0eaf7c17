package board

import (
	"fmt"
	"strings"

	"amux/internal/text"
)

// describeLimit keeps a description under the 65,536 characters that GitHub takes.
const describeLimit = 60_000

// Describe turns a task's notes into the Markdown of a pull request.
func Describe(task string, notes []Note) string {
	// A note is text: it must not open a tag, mention a person or close an issue.
	escape := strings.NewReplacer("<", "&lt;", "@", "@&#8203;", "#", "#&#8203;", "[", `\[`, `\`, `\\`)
	var out strings.Builder
	fmt.Fprintf(&out, "The work of the amux task %s.\n", task)
	left := 0
	for _, section := range [][2]string{{"decision", "Decisions"}, {"finding", "Findings"}, {"blocker", "Blockers raised"}, {"note", "Notes"}} {
		heading := "\n## " + section[1] + "\n\n"
		for _, n := range notes {
			// The queue's own blockers name paths of this machine, and were fixed or left out.
			if n.Kind != section[0] || n.Author == "amux" && n.Kind == "blocker" {
				continue
			}
			entry := fmt.Sprintf("%s- %s (%s)\n", heading, escape.Replace(text.Line(n.Text, 2000)), n.Author)
			if out.Len()+len(entry) > describeLimit {
				left++
				continue
			}
			out.WriteString(entry)
			heading = ""
		}
	}
	if left > 0 {
		fmt.Fprintf(&out, "\n%s did not fit.\n", text.Count(left, "note"))
	}
	return out.String()
}
