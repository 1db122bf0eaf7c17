package cmd

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"amux/ops"
)

// takesText marks a command whose arguments are prose, which may start with a dash.
const takesText = "text"

// textMark hides such an argument from the flag parser. No real argument holds a NUL.
const textMark = "\x00"

// protectText marks the arguments that start with a dash and are prose: those, such as "- item", that cannot be
// a flag, and those between two words of the text, which the parser would silently take out of it.
func protectText(target *cobra.Command, args []string) []string {
	if target == nil || target.Annotations[takesText] == "" {
		return args
	}
	var words []int
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		name, _, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		switch {
		case !strings.HasPrefix(args[i], "-") || name == "" || name[0] < 'A' || strings.ContainsAny(name, " \t\n"):
			words = append(words, i)
		case !hasValue && needsValue(target, name):
			i++
		}
	}
	usage := strings.Fields(target.Parent().CommandPath() + " " + target.Use)[1:]
	first := slices.IndexFunc(usage, func(s string) bool { return strings.Contains(s, "TEXT") || s == "TITLE" })
	args = slices.Clone(args)
	for i, arg := range args {
		amid := first < len(words) && words[first] < i && i < words[len(words)-1]
		if strings.HasPrefix(arg, "-") && arg != "-" && (amid || slices.Contains(words, i)) {
			args[i] = textMark + arg
		}
	}
	return args
}

func needsValue(c *cobra.Command, name string) bool {
	flag := c.Flag(name)
	if len(name) == 1 {
		flag = c.Root().PersistentFlags().ShorthandLookup(name)
	}
	return flag != nil && flag.NoOptDefVal == ""
}

func joinText(words []string) string {
	return strings.ReplaceAll(strings.Join(words, " "), textMark, "")
}

// readText joins the words of a text, or for "-" reads it from stdin. It stops just past limit, for the caller to refuse.
func readText(words []string, limit int64) (string, error) {
	if len(words) != 1 || words[0] != "-" {
		return joinText(words), nil
	}
	data, err := io.ReadAll(io.LimitReader(os.Stdin, limit+1))
	if err != nil {
		return "", fmt.Errorf("read the text from stdin: %w", err)
	}
	return string(data), nil
}

// seconds is a flag that takes 90, 0.5 or 2m.
type seconds time.Duration

func (s *seconds) Type() string { return "S" }

func (s *seconds) String() string {
	return strconv.FormatFloat(time.Duration(*s).Seconds(), 'f', -1, 64)
}

func (s *seconds) Set(value string) error {
	if _, err := strconv.ParseFloat(value, 64); err == nil {
		value += "s"
	}
	d, err := time.ParseDuration(value)
	if err != nil || d < 0 {
		return errors.New("give a number of seconds, or a time such as 10m or 48h")
	}
	*s = seconds(max(d, time.Nanosecond)) // 0 means at once, not never
	return nil
}

// count is a flag that takes a whole number from min up.
type count struct {
	n   *int
	min int
}

func (c count) Type() string   { return "N" }
func (c count) String() string { return strconv.Itoa(max(*c.n, 0)) }

func (c count) Set(value string) (err error) {
	if *c.n, err = strconv.Atoi(value); err != nil || *c.n < c.min {
		return fmt.Errorf("give a whole number, %d or more", c.min)
	}
	return nil
}

// newestFlag adds -n. A negative default means all.
func newestFlag(c *cobra.Command, n *int, standard int, usage string) {
	*n = standard
	c.Flags().VarP(count{n, 0}, "number", "n", usage)
}

const paneUsage = "speak as the agent in pane `ID`, or of that name (people only)"

func paneFlag(c *cobra.Command, pane *string) { c.Flags().StringVar(pane, "pane", "", paneUsage) }

// parent is a command that only holds others.
func parent(use, short string) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(c *cobra.Command, _ []string) error { return c.Help() }}
}

func whereFlags(c *cobra.Command, workspace, task *string, usage string) {
	c.Flags().StringVar(workspace, "workspace", "", usage+" workspace `WS`")
	c.Flags().StringVar(task, "task", "", usage+" task `T`")
}

// optional is the argument at a place, or "" if there are fewer.
func optional(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}

// where reads the optional arguments WS and TASK.
func where(args []string) ops.Where {
	return ops.Where{Workspace: optional(args, 0), Task: optional(args, 1)}
}

// atLeast accepts n arguments or more.
func atLeast(n int) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		if len(args) < n {
			return errMissingArgument
		}
		return nil
	}
}

var errMissingArgument = errors.New("an argument is missing")

// named accepts from least to most arguments, none of them empty: an unset shell variable must not widen what a command acts on.
func named(least, most int) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return errMissingArgument
		case len(args) > most:
			return fmt.Errorf("%q is one argument too many", args[most])
		case slices.Contains(args, ""):
			return errors.New("an argument is empty")
		}
		return nil
	}
}
