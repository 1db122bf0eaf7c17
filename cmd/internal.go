package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"amux/controller"
	"amux/internal/paths"
	"amux/internal/proc"
	"amux/ops"
	"amux/tmuxctl"
)

// amux runs these itself. They take their places as arguments, since the tmux server's environment may be another spawn's.

func (a *app) launch() *cobra.Command {
	return &cobra.Command{
		Use: "launch STATE SOCKET TASK AGENT", Hidden: true, Args: cobra.ExactArgs(4),
		RunE: a.run(func(ctx context.Context, args []string) error {
			hub, err := ops.Connect(ctx, paths.State(args[0]), tmuxctl.Socket(args[1]))
			if err == nil {
				err = ops.Launch(ctx, hub, args[2], args[3])
			}
			if err != nil {
				a.Say(err.Error())
				err = exit{code: 1}
			}
			hub.Tmux.CatchUp(ctx)
			return err
		}),
	}
}

func (a *app) mergeQueue() *cobra.Command {
	return &cobra.Command{
		Use: "merge-queue STATE SOCKET TASK", Hidden: true, Args: cobra.ExactArgs(3),
		RunE: a.run(func(ctx context.Context, args []string) error {
			hub, err := ops.Connect(ctx, paths.State(args[0]), tmuxctl.Socket(args[1]))
			if err != nil {
				return err
			}
			return ops.ServeMerges(ctx, hub, args[2], a.Say)
		}),
	}
}

func (a *app) controller() *cobra.Command {
	return &cobra.Command{
		Use: "controller STATE SOCKET SERVER", Hidden: true, Args: cobra.ExactArgs(3),
		RunE: a.run(func(ctx context.Context, args []string) error {
			return controller.Run(ctx, paths.State(args[0]), tmuxctl.Socket(args[1]), proc.ID(args[2]))
		}),
	}
}
