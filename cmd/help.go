package cmd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"amux/internal/text"
)

// briefHelp makes `amux --help` fit a screen of 80 by 24, with the groups in two columns.
func briefHelp(root *cobra.Command) {
	standard := root.HelpFunc()
	root.SetHelpFunc(func(c *cobra.Command, args []string) {
		if c != root {
			standard(c, args)
			return
		}
		groups := root.Groups()
		left, right := helpColumn(root, groups[:len(groups)/2]), helpColumn(root, groups[len(groups)/2:])
		var p page
		p.line("%s: amux [-L SOCKET] [--json] COMMAND [--help]", root.Short)
		for i := range max(len(left), len(right)) {
			row := make([]string, 2)
			for side, column := range [][]string{left, right} {
				if i < len(column) {
					row[side] = column[i]
				}
			}
			p.line("%s", strings.TrimRight(fmt.Sprintf("%-40s%s", row[0], row[1]), " "))
		}
		p.line("\nExamples:\n%s", root.Example)
		_, _ = fmt.Fprint(c.OutOrStdout(), p.String())
	})
}

func helpColumn(root *cobra.Command, groups []*cobra.Group) (lines []string) {
	// What fits beside a name. A command that is not here shows the start of its summary.
	briefs := map[string]string{
		"spw": "Start a workspace", "spg": "Add a grid to one", "attach": "Show a grid here", "restore": "Recover after a crash",
		"kg": "End a task's agents", "kw": "End a workspace's agents",
		"monitor": "See who needs you", "lsw": "List every agent", "lsg": "List a workspace's agents", "event": "Read and wait for states",
		"ctx": "Show me and my team", "note": "Leave a note", "send": "Send a message, with proof", "messages": "List or withdraw messages",
		"integrate": "Merge agents' commits",
		"demo":      "Watch scripted agents work", "doctor": "Check the installation", "config": "Show or trust settings",
		"skill": "Print the agents' manual", "completion": "Print a shell's completion",
	}
	for _, group := range groups {
		lines = slices.Concat(lines, []string{"", group.Title})
		for _, c := range root.Commands() {
			if c.GroupID == group.ID && c.IsAvailableCommand() {
				lines = append(lines, fmt.Sprintf("  %-10s %s", c.Name(), text.Line(cmp.Or(briefs[c.Name()], c.Short), 26)))
			}
		}
	}
	return lines
}
