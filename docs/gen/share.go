package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"amux/cmd"
)

// shared returns the files that belong in PREFIX/share, by their path under dir.
func shared(dir string, root *cobra.Command) map[string]string {
	var bash, zsh, fish strings.Builder
	_, _, _ = root.GenBashCompletionV2(&bash, true), root.GenZshCompletion(&zsh), root.GenFishCompletion(&fish, true) // into memory
	files := map[string]string{
		filepath.Join(dir, "bash-completion/completions/amux"):    bash.String(),
		filepath.Join(dir, "zsh/site-functions/_amux"):            zsh.String(),
		filepath.Join(dir, "fish/vendor_completions.d/amux.fish"): fish.String(),
	}
	for _, c := range append(leaves(root), root) {
		files[filepath.Join(dir, "man/man1", pageName(c)+".1")] = manPage(c)
	}
	return files
}

func pageName(c *cobra.Command) string { return strings.ReplaceAll(c.CommandPath(), " ", "-") }

// roff makes a line of text mean only itself.
func roff(s string) string {
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, "~", `\(ti`, "\n", "\n\\&").Replace(s)
}

func manPage(c *cobra.Command) string {
	var out strings.Builder
	fmt.Fprintf(&out, ".TH %s 1 \"\" \"amux %s\" \"amux manual\"\n.nh\n.ad l\n.SH NAME\n%s \\- %s\n", strings.ToUpper(pageName(c)), cmd.Version, pageName(c), roff(c.Short))
	usage := c.UseLine()
	if !c.HasParent() {
		usage = "amux COMMAND [flags]"
	}
	fmt.Fprintf(&out, ".SH SYNOPSIS\n%s\n.SH DESCRIPTION\n", roff(usage))
	for line := range strings.SplitSeq(description(c), "\n") {
		fmt.Fprintf(&out, "%s\n.br\n", roff(line))
	}
	entry := func(term, meaning string) { fmt.Fprintf(&out, ".TP\n\\fB%s\\fR\n%s\n", roff(term), roff(meaning)) }
	if c.HasSubCommands() {
		out.WriteString(".SH COMMANDS\n")
		for _, sub := range leaves(c) {
			entry(pageName(sub)+"(1)", sub.Short)
		}
	}
	out.WriteString(".SH OPTIONS\n")
	for _, flags := range []*pflag.FlagSet{c.NonInheritedFlags(), c.InheritedFlags()} {
		for line := range strings.Lines(cmd.PlainSwitches(flags.FlagUsages())) {
			term, meaning, _ := strings.Cut(strings.TrimSpace(line), "  ")
			entry(term, strings.TrimSpace(meaning))
		}
	}
	if c.Example != "" {
		fmt.Fprintf(&out, ".SH EXAMPLES\n.nf\n%s\n.fi\n", roff(example(c)))
	}
	if c.HasParent() {
		out.WriteString(".SH SEE ALSO\n.BR amux (1)\n")
	}
	return out.String()
}
