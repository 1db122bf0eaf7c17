package cmd

import (
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"amux/cmd/monitor"
	"amux/cmd/tui"
	"amux/ops"
)

func (a *app) monitor() *cobra.Command {
	var opts monitor.Options
	interval := 1000
	c := &cobra.Command{
		Use:   "monitor",
		Short: "Watch every agent, and go to those that need you",
		Long: `Show every agent's state, the selected one's screen, and recent events, messages and notes. Press ? for the keys.
It never types into or changes an agent. Without a terminal it prints one frame and exits.`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) > 0 {
				return errors.New("the monitor shows every workspace, so it takes no name; press / in it to filter")
			}
			return nil
		},
		RunE: a.run(func(ctx context.Context, _ []string) error {
			opts.Interval = time.Duration(interval) * time.Millisecond
			switch {
			case a.json:
				const recent = 20
				res, err := ops.Overview.Call(ctx, &a.Client, recent)
				if err != nil {
					return err
				}
				return a.printJSON(res)
			case tui.Possible():
				return monitor.Run(ctx, &a.Client, opts)
			}
			return monitor.Frame(ctx, &a.Client, opts, a.stdout)
		}),
	}
	c.Flags().VarP(count{&opts.Width, 20}, "width", "W", "total width, in `COLS` (default the terminal's)")
	c.Flags().VarP(count{&opts.TreeWidth, 20}, "tree-width", "T", "the tree's width, in `COLS` (default about half)")
	c.Flags().VarP(count{&interval, 10}, "interval", "i", "refresh what events do not announce, such as the screen, every `MS`")
	return c
}

func (a *app) peek() *cobra.Command {
	var req ops.PeekRequest
	c := &cobra.Command{
		Use:     "peek AGENT",
		Short:   "Print an agent's screen",
		Example: "  amux peek brave-hawk -n 200",
		Args:    named(1, 1),
		RunE: a.run(func(ctx context.Context, args []string) error {
			req.Agent = args[0]
			res, err := ops.Peek.Call(ctx, &a.Client, req)
			if err != nil {
				return err
			}
			return a.print(res, func(p *page) { p.line("%s", res.Screen+res.Result) })
		}),
	}
	newestFlag(c, &req.Lines, -1, "the last `LINES` lines, reaching into its history")
	c.Flags().BoolVar(&req.Result, "result", false, "print the last message of its last turn instead")
	return c
}
