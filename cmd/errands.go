package cmd

import (
	"context"
	"encoding/json"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"amux/agents"
	"amux/guest"
	"amux/internal/proc"
	"amux/internal/remote"
	"amux/merge"
	"amux/ops"
	"amux/sandbox"
	"amux/worktree"
)

// errands is what the host runs in a guest.
func (a *app) errands() *cobra.Command {
	return &cobra.Command{
		Use: "guest VERB", Hidden: true, DisableFlagParsing: true, Args: atLeast(1),
		RunE: a.run(func(ctx context.Context, args []string) error {
			switch args[0] {
			case "furnish":
				return guest.Furnish(ctx, os.Stdin)
			case "look":
				return a.answer(ctx, guest.Look)
			case "save":
				return a.answer(ctx, guest.Save)
			case "end":
				return a.answer(ctx, func(_ context.Context, id string) (bool, error) { return true, guest.End(id) })
			case "sync":
				return a.answer(ctx, func(ctx context.Context, e sandbox.Errand) (merge.CaughtUp, error) {
					proc.Setenv(e.Identity) // so that git commits as the user does on the host
					return merge.CatchUp(ctx, worktree.Dir(e.Dir), e.Branch, e.Integration, e.SavedAs)
				})
			case "connect":
				return guest.Connect(ctx, remote.Stream{ReadCloser: os.Stdin, WriteCloser: os.Stdout})
			case "hold":
				return guest.Hold(ctx, args[1], args[2:], guest.News{
					Missed:   func() error { return guest.Retell(ctx, a.emitter(ctx)) },
					Presence: func(p agents.Presence) error { _, err := ops.Present.Call(ctx, &a.Client, p); return err },
				})
			}
			return fmt.Errorf("this guest's client is too old for %q; spawn the agent again", args[0])
		}),
	}
}

func (a *app) answer[Req, Res any](ctx context.Context, errand func(context.Context, Req) (Res, error)) error {
	var req Req
	if err := json.NewDecoder(os.Stdin).Decode(&req); err != nil {
		return err
	}
	res, err := errand(ctx, req)
	if err != nil {
		return err
	}
	return a.printJSON(res)
}
