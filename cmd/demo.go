package cmd

import (
	"context"
	"io"
	"os"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"amux/cmd/demo"
)

func (a *app) demo() *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch two scripted agents work together",
		Long: `Run two scripted agents through spawn, send, commit, note, integrate and clean-up. They use no model and need no account.
The repository, store and tmux server are scratch ones, removed at the end.
On a terminal you watch the grid, and Ctrl-C or detaching ends it early. Otherwise each step is printed.`,
		Example: "  amux demo\n  amux demo | cat   # only print the steps",
		Args:    cobra.NoArgs,
		RunE: a.run(func(ctx context.Context, _ []string) error {
			// A closed pipe, too, must leave time to clean up.
			ctx, stop := interruptible(ctx, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGPIPE)
			defer stop()
			if !a.json {
				kind := os.Getenv("TERM")
				_, err := demo.Run(ctx, a.stdout, term.IsTerminal(unix.Stdin) && term.IsTerminal(unix.Stdout) && kind != "" && kind != "dumb")
				return err
			}
			steps, err := demo.Run(ctx, io.Discard, false)
			if err != nil {
				return err
			}
			return a.printJSON(steps)
		}),
	}
}
