package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"amux/ops"
)

func (a *app) diff() *cobra.Command {
	var req ops.DiffRequest
	c := &cobra.Command{
		Use:     "diff WS TASK",
		Short:   "Show a task's work, through git's pager",
		Long:    "Show what the integration branch, or one agent's branch, has changed since the task's base. Only commits are shown.",
		Example: "  amux diff shop task0 --agent brave-hawk --stat",
		Args:    taskOrOwn,
		RunE: a.run(func(ctx context.Context, args []string) error {
			req.Where, req.Pager = where(args), !a.json
			res, err := ops.Diff.Call(ctx, &a.Client, req)
			if err != nil {
				return err
			}
			return a.printJSON(res)
		}),
	}
	c.Flags().StringVar(&req.Agent, "agent", "", "show the branch of the agent of this `NAME`")
	c.Flags().BoolVar(&req.Stat, "stat", false, "list the files and the size of their changes")
	return c
}

func (a *app) pr() *cobra.Command {
	return &cobra.Command{
		Use:   "pr WS TASK",
		Short: "Push a task's branch and open a pull request",
		Long:  "Push the integration branch and open a pull request with gh, described from the task's notes. Run again, it pushes what is new.\nOnly a person may do this.",
		Args:  named(2, 2),
		RunE: a.run(func(ctx context.Context, args []string) error {
			res, err := ops.PullRequest.Call(ctx, &a.Client, where(args))
			if err != nil {
				return err
			}
			return a.print(res, func(p *page) { p.line("%s", res.URL) })
		}),
	}
}
