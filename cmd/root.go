// Package cmd is the command line. A command parses, calls an operation and prints.
package cmd

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"amux/guest"
	"amux/internal/text"
	"amux/ops"
)

// app is what every command shares.
type app struct {
	ops.Client
	stdout, stderr io.Writer
	json           bool
	started        bool // parsing is over, so an error is not one of usage
}

// The exit codes besides 0 and 1.
const (
	exitUsage       = 2
	exitDead        = 2
	exitStillQueued = 3
	exitTeamOff     = 4
	exitInterrupted = 130
)

// exit is an outcome with its own exit code. An empty message prints nothing.
type exit struct {
	code    int
	message string
}

func (e exit) Error() string { return e.message }

var errInterrupted = exit{exitInterrupted, "interrupted"}

// Main runs a command line and returns its exit code.
func Main(args []string) (code int) {
	a := &app{stdout: os.Stdout, stderr: os.Stderr}
	a.Say = func(s string) { _, _ = fmt.Fprintln(a.stderr, "amux:", text.Show(s)) }
	root := a.root(append(args, "")[0])
	if !guest.Client && len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		a.addCompletions(root)
	}
	target, _, _ := root.Find(args)
	if isHook(target, args) && !refusedInGuest(args) {
		// A model would read what a hook prints, and exit 2 drops the user's prompt.
		a.stderr = io.Discard
		defer func() { _ = recover(); code = 0 }()
	}
	defer a.Close()
	root.SetArgs(protectText(target, args))
	command, err := root.ExecuteContextC(context.Background())
	if err == nil {
		return 0
	}
	outcome, ok := errors.AsType[exit](err)
	switch {
	case !ok && !a.started:
		outcome = exit{exitUsage, fmt.Sprintf("%v\nusage: %s\nsee `%s --help`", err, command.UseLine(), command.CommandPath())}
	case errors.Is(err, ops.ErrTeamOff):
		outcome = exit{exitTeamOff, err.Error()}
	case !ok:
		outcome.code = 1
		fallthrough
	default:
		outcome.message = err.Error()
	}
	if outcome.message != "" {
		a.Say(outcome.message)
	}
	return outcome.code
}

// Root is the command tree, for generating its reference.
func Root() *cobra.Command { return new(app).root("") }

// root builds the command tree. Given a command's name it builds only that one, which is what a hook can afford.
func (a *app) root(only string) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "amux",
		Short: "Run teams of coding agents in tmux",
		Example: `  amux spw shop -a claude:2 -a codex --prompt "Split TODO.md between you"
  amux attach shop
  amux integrate shop task0
  amux kw shop --clean`,
		SilenceErrors: true, SilenceUsage: true,
	}
	root.PersistentFlags().StringVarP(&a.SocketName, "socket-name", "L", "", "tmux socket `NAME` (default amux-root, or the pane's own inside amux)")
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the result as JSON")
	if guest.Client {
		a.guestCommands(root)
		return root
	}
	for _, group := range groups() {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, entry := range group.entries {
			if only == "" || only == entry.name {
				c := entry.build(a)
				c.GroupID = group.title
				root.AddCommand(c)
			}
		}
		root.SetHelpCommandGroupID(group.title)
		root.SetCompletionCommandGroupID(group.title)
	}
	if !root.HasSubCommands() {
		return suggest(a.root(""), only)
	}
	briefHelp(root)
	if root.CompletionOptions.DisableDefaultCmd = only != ""; only == "" {
		root.AddCommand(a.launch(), a.controller(), a.mergeQueue())
	}
	return root
}

// run makes a command's body.
func (a *app) run(body func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(c *cobra.Command, args []string) error {
		a.started = true
		return body(c.Context(), args)
	}
}

// interruptible lets a command that has something to undo hear a signal. A second Ctrl-C ends it outright.
// Catching signals costs a thread, so quick commands do without.
func interruptible(ctx context.Context, signals ...os.Signal) (context.Context, func()) {
	if len(signals) == 0 {
		signals = []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, signals...)
	go func() {
		select {
		case <-caught:
			cancel(errInterrupted)
			signal.Reset(os.Interrupt)
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}
