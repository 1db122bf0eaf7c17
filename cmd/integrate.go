package cmd

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"amux/internal/text"
	"amux/merge"
	"amux/ops"
)

func (a *app) integrate() *cobra.Command {
	var req ops.IntegrateRequest
	c := &cobra.Command{
		Use:   "integrate WS TASK",
		Short: "Merge agents' commits into the task's integration branch",
		Long: `Merge each agent's new commits into amux/WS/TASK/integration. Your checkout and main line are never changed.
A conflict is aborted and becomes a blocker note; the other branches go on, and the exit code is 1.
Uncommitted work is named, not merged.`,
		Example: "  amux integrate shop task0\n  amux integrate shop task0 --agent brave-hawk",
		Args:    named(2, 2),
		RunE: a.run(func(ctx context.Context, args []string) error {
			ctx, stop := interruptible(ctx)
			defer stop()
			defer a.progress("merging")()
			req.Where = where(args)
			res, err := ops.Integrate.Call(ctx, &a.Client, req)
			if err != nil {
				return err
			}
			if err := a.print(res, func(p *page) { showMerges(p, res) }); err != nil {
				return err
			}
			if slices.ContainsFunc(res.Merges, func(m merge.Merge) bool { return m.Status == merge.Conflict }) {
				return exit{1, "to resolve a conflict, run `git merge " + res.Branch + "` in that agent's worktree, commit, and integrate again"}
			}
			if slices.ContainsFunc(res.Merges, func(m merge.Merge) bool { return !m.OK() }) {
				return exit{1, "not every branch was merged; fix the cause and integrate again"}
			}
			return nil
		}),
	}
	c.Flags().StringArrayVar(&req.Agents, "agent", nil, "merge only the agent of this `NAME`; repeatable")
	c.Flags().Bool("all", false, "merge every agent's branch (the default)")
	c.MarkFlagsMutuallyExclusive("agent", "all")
	return c
}

func showMerges(p *page, res ops.IntegrateResult) {
	for _, m := range res.Merges {
		p.line("%s", indent(m.String()))
		if len(m.Uncommitted) > 0 {
			p.line("  uncommitted, so not merged: %s", text.List(m.Uncommitted))
		}
		if m.Elsewhere != "" {
			p.line("  its worktree is on %s; only %s is merged", m.Elsewhere, m.Branch)
		}
	}
	p.line("to land the result, run in your checkout: git merge %s", res.Branch)
}
