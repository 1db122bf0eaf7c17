package cmd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"amux/internal/text"
)

// briefHelp makes `amux --help` fit a screen of 80 by 24, with two commands to a line.
func briefHelp(root *cobra.Command) {
	standard := root.HelpFunc()
	root.SetHelpFunc(func(c *cobra.Command, args []string) {
		if c != root {
			standard(c, args)
			return
		}
		var p page
		p.line("%s: amux [-L SOCKET] [--json] COMMAND [--help]", root.Short)
		for _, group := range root.Groups() {
			p.line("%s", group.Title)
			for pair := range slices.Chunk(briefs(root, group.ID), 2) {
				p.line("%s", strings.TrimRight(strings.Join(pair, ""), " "))
			}
		}
		p.line("Try: %s", strings.ReplaceAll(strings.TrimSpace(root.Example), "\n", "\n   "))
		_, _ = fmt.Fprint(c.OutOrStdout(), p.String())
	})
}

// briefs gives each command of a group half a line. One that is not listed here shows the start of its summary.
func briefs(root *cobra.Command, group string) (cells []string) {
	words := map[string]string{
		"spw": "Start a workspace", "spg": "Add a grid to one", "attach": "Show a grid here", "restore": "Recover after a crash",
		"kg": "End a task's agents", "kw": "End a workspace's agents",
		"monitor": "See who needs you", "lsw": "List every agent", "lsg": "List a workspace's agents", "event": "Read and wait for states",
		"ctx": "Show me and my team", "note": "Leave a note", "send": "Send a message, with proof", "messages": "List or withdraw messages",
		"integrate": "Merge agents' commits", "sync": "Take in teammates' work", "diff": "Show a task's work", "pr": "Open a pull request",
		"demo": "Watch scripted agents work", "doctor": "Check the installation", "config": "Show or trust settings",
		"skill": "Print the agents' manual", "completion": "Print a shell's completion",
	}
	for _, c := range root.Commands() {
		if c.GroupID == group && c.IsAvailableCommand() {
			cells = append(cells, fmt.Sprintf("  %-10s %-27s", c.Name(), text.Line(cmp.Or(words[c.Name()], c.Short), 26)))
		}
	}
	return cells
}
