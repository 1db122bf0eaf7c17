package cmd

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"amux/internal/text"
	"amux/messages"
	"amux/ops"
)

func (a *app) send() *cobra.Command {
	var req ops.SendRequest
	var noWait bool
	timeout := seconds(300 * time.Second)
	c := &cobra.Command{
		Use:   "send AGENT TEXT...",
		Short: "Send an agent a message, and prove that it arrived",
		Long: `Queue a message. It is submitted once, when the agent is idle, and counts as delivered when the agent reports it.
AGENT is a name, a pane (%7) or a label in your task (@r0c1). TEXT - reads stdin; put -- before text that looks like a flag.

Exit 0: delivered. 1: not delivered, with the reason. 3: still queued, because the receiver is blocked in an amux command.
Ctrl-C withdraws the message if nothing was typed.`,
		Example: `  amux send brave-hawk "Please review the cart"
  git diff | amux send --no-wait @r0c1 -`,
		Args:        cobra.MinimumNArgs(2),
		Annotations: map[string]string{takesText: "yes"},
	}
	c.Flags().Var(&timeout, "timeout", "give up after this many seconds; with --no-wait, only if given")
	c.Flags().BoolVar(&noWait, "no-wait", false, "print the message's id and leave it queued")
	c.Flags().BoolVar(&req.Unverified, "unverified", false, "type even into a program that never ran amux event emit, such as a shell")
	c.RunE = a.run(func(ctx context.Context, args []string) (err error) {
		if req.Body, err = readText(args[1:], messages.BodyLimit); err != nil {
			return err
		}
		ctx, stop := interruptible(ctx, os.Interrupt)
		defer stop()
		chosen := c.Flags().Changed("timeout")
		if req.To = args[0]; chosen || !noWait {
			req.Timeout = time.Duration(timeout)
		}
		m, err := ops.Send.Call(context.WithoutCancel(ctx), &a.Client, req)
		if err == nil && m.Status == messages.Pending && noWait {
			return a.print(m, func(p *page) { p.line("%d", m.ID) })
		}
		if err == nil && m.Status == messages.Pending {
			m, err = a.await(ctx, ops.AwaitRequest{ID: m.ID, Persist: !chosen})
		}
		if err != nil {
			return err
		}
		return a.printOutcome(m)
	})
	return c
}

// await waits for the outcome, and withdraws the message on Ctrl-C.
func (a *app) await(ctx context.Context, req ops.AwaitRequest) (messages.Message, error) {
	m, err := ops.Await.Call(ctx, &a.Client, req)
	switch {
	case err == nil:
		return m, nil
	case ctx.Err() == nil:
		// Exit 1 would have the caller send it a second time.
		return m, exit{exitStillQueued, fmt.Sprintf("waiting failed: %v\nmessage #%d is queued all the same, so do not send it again; `amux messages` shows what becomes of it", err, req.ID)}
	}
	if _, err := ops.Cancel.Call(context.WithoutCancel(ctx), &a.Client, req.ID); err != nil {
		return m, exit{exitInterrupted, err.Error()}
	}
	return m, exit{exitInterrupted, fmt.Sprintf("message #%d was withdrawn; nothing was typed", req.ID)}
}

func (a *app) printOutcome(m messages.Message) error {
	err := a.print(m, func(p *page) {
		if m.Status == messages.Delivered {
			p.line("message #%d delivered to %s", m.ID, m.To)
		}
	})
	switch m.Status {
	case messages.Undelivered:
		return fmt.Errorf("message #%d undelivered: %s", m.ID, m.Reason)
	case messages.Pending:
		return exit{exitStillQueued, fmt.Sprintf("message #%d is still queued: %s. It will be delivered when %s is idle; do not send it again", m.ID, m.Reason, m.To)}
	}
	return err
}

func (a *app) messages() *cobra.Command {
	var req ops.MessagesRequest
	var cancel int64
	c := &cobra.Command{
		Use:   "messages",
		Short: "List messages, or withdraw one",
		Long:  "List an agent's sent and received messages, oldest first. From outside amux, all are shown.",
		Args:  cobra.NoArgs,
	}
	newestFlag(c, &req.Newest, -1, "only the newest N")
	c.Flags().StringVar((*string)(&req.Status), "status", "", "only this `STATUS`: pending, delivered or undelivered")
	c.Flags().Int64Var(&cancel, "cancel", 0, "withdraw the pending message with this `ID`")
	c.RunE = a.run(func(ctx context.Context, _ []string) error {
		if c.Flags().Changed("cancel") {
			m, err := ops.Cancel.Call(ctx, &a.Client, cancel)
			if err != nil {
				return err
			}
			return a.print(m, func(p *page) { p.line("message #%d withdrawn", m.ID) })
		}
		list, err := ops.Messages.Call(ctx, &a.Client, req)
		if err != nil {
			return err
		}
		return a.print(list, func(p *page) {
			for _, m := range list {
				p.line("#%d %s %s -> %s %s: %s", m.ID, m.Time.Local().Format("15:04"), m.From, m.To, m.Status, text.Line(m.Body, 200))
				if m.Reason != "" {
					p.line("    %s", m.Reason)
				}
			}
		})
	})
	return c
}
