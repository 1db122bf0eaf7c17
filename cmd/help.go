package cmd

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
)

// briefHelp makes `amux --help` fit a screen of 80 by 24, with three commands to a line.
func briefHelp(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	if help, _, _ := root.Find([]string{"help"}); help != root {
		// On its own, cobra succeeds for a command that does not exist.
		help.Args = func(_ *cobra.Command, args []string) error {
			c, rest, err := root.Find(args)
			if err == nil && c.HasSubCommands() {
				err = cobra.NoArgs(c, rest)
			}
			return err
		}
	}
	standard := root.HelpFunc()
	root.SetHelpFunc(func(c *cobra.Command, args []string) {
		if c != root {
			var help strings.Builder
			out := c.OutOrStdout()
			c.SetOut(&help)
			standard(c, args)
			c.SetOut(out)
			_, _ = fmt.Fprint(out, PlainSwitches(help.String()))
			return
		}
		var p page
		p.line("%s: amux [-L SOCKET] [--json] COMMAND [--help]", root.Short)
		for _, group := range root.Groups() {
			p.line("%s", group.Title)
			for row := range slices.Chunk(briefs(root, group.ID), 3) {
				p.line("  %s", strings.TrimRight(strings.Join(row, ""), " "))
			}
		}
		p.line("Try: %s", strings.ReplaceAll(strings.TrimSpace(root.Example), "\n", "\n   "))
		_, _ = fmt.Fprint(c.OutOrStdout(), p.String())
	})
}

// PlainSwitches takes off the [=true|false] that pflag prints after every switch, and aligns the flags again.
func PlainSwitches(usage string) string {
	flag := regexp.MustCompile(`(?m)^((?:  -\w, | {6})--\S+(?: \S+)?) {3,}`)
	var out strings.Builder
	columns := tabwriter.NewWriter(&out, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprint(columns, flag.ReplaceAllString(strings.ReplaceAll(usage, "[=true|false]", ""), "$1\t"))
	_ = columns.Flush() // a Builder takes everything
	return out.String()
}

// briefs gives each command of a group a third of a line.
func briefs(root *cobra.Command, title string) (cells []string) {
	words := map[string]string{"completion": "for shells"}
	for _, group := range groups() {
		for _, entry := range group.entries {
			words[entry.name] = entry.brief
		}
	}
	for _, c := range root.Commands() {
		if c.GroupID == title && c.IsAvailableCommand() {
			cells = append(cells, fmt.Sprintf("%-26s", c.Name()+": "+words[c.Name()]))
		}
	}
	return cells
}

// suggest tunes what cobra offers for a word that is no command.
func suggest(root *cobra.Command, typed string) *cobra.Command {
	if len(typed) < 4 {
		root.SuggestionsMinimumDistance = 1 // two edits turn ls into kw
	}
	start, end := []string{"new", "run", "spawn", "start"}, []string{"kill", "stop"}
	elsewhere := map[string][]string{
		"spw": start, "spg": start, "spa": start, "kw": end, "kg": end, "ka": end,
		"lsw": {"list", "ps", "status"}, "monitor": {"status"}, "integrate": {"merge"}, "gc": {"clean"},
	}
	for _, c := range root.Commands() {
		c.SuggestFor = elsewhere[c.Name()]
	}
	return root
}
