package cmd

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"amux/ops"
)

func (a *app) gc() *cobra.Command {
	var req ops.GCRequest
	c := &cobra.Command{
		Use:   "gc [WS]",
		Short: "Remove what ended tasks have left",
		Long: `Remove the worktrees, guests, logs and launch files of ended tasks, and those of their branches that the base branch has merged.
Without WS it does so in every repository, wherever it is run.
It keeps, and names, a task with work that exists nowhere else or a card that is not done.`,
		Args: named(0, 1),
		RunE: a.run(func(ctx context.Context, args []string) error {
			ctx, stop := interruptible(ctx)
			defer stop()
			defer a.progress("tidying up")()
			req.Workspace = optional(args, 0)
			found, err := ops.GC.Call(ctx, &a.Client, req)
			if err != nil && len(found) == 0 {
				return err
			}
			return errors.Join(err, a.print(found, func(p *page) {
				for _, l := range found {
					switch what := strings.TrimPrefix(l.Kind+" "+l.What, "events "); { // their count names them
					case l.Kept != "":
						p.line("kept %s: %s", what, l.Kept)
					case req.DryRun:
						p.line("would remove %s", what)
					default:
						p.line("removed %s", what)
					}
				}
				if len(found) == 0 {
					p.line("nothing to remove")
				}
			}))
		}),
	}
	c.Flags().BoolVar(&req.DryRun, "dry-run", false, "only list it")
	return c
}
