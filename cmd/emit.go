package cmd

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"amux/agents"
	"amux/guest"
	"amux/ops"
	"amux/providers"
)

const (
	// payloadLimit leaves room for a tool's whole output, which some hooks carry.
	payloadLimit = 64 << 20
	// payloadWait is how long stdin may stay silent. With a kind on the command line there may be no payload at all.
	payloadWait, optionalPayloadWait = 2 * time.Second, 300 * time.Millisecond
)

// isHook reports whether a command line is `event emit`, even one too broken to parse.
func isHook(target *cobra.Command, args []string) bool {
	i := slices.Index(args, "emit")
	return target != nil && (target.Name() == "emit" || target.HasSubCommands() && i > 0 && slices.Contains(args[:i], "event"))
}

func (a *app) emit() *cobra.Command {
	var req ops.EmitRequest
	kinds := []agents.Kind{"", agents.KindSpawn, agents.KindBusy, agents.KindStop, agents.KindNotify, agents.KindExit}
	c := &cobra.Command{
		Use:   "emit [KIND]",
		Short: "Report this agent's state (for hooks and scripts)",
		Long: `Record an event: spawn (starting), busy, stop (idle), notify (needs-input) or exit (dead).
Without KIND, or without --detail, they come from the hook's JSON on stdin.
It prints no text, always exits 0, and does nothing outside amux.`,
		Example: `  amux event emit stop                              # ready for a message
  echo '{"prompt": "..."}' | amux event emit busy   # took this prompt`,
		Args: cobra.MaximumNArgs(1),
		RunE: a.run(func(ctx context.Context, args []string) error {
			if len(args) > 0 {
				req.Kind = agents.Kind(args[0])
			}
			if !slices.Contains(kinds, req.Kind) || !guest.Client && !a.MayEmit(req.Pane) {
				return nil
			}
			req.Payload = readPayload(req.Kind != "")
			reply, err := a.report(ctx, req)
			if len(reply) > 0 && reply[0] == '{' {
				_, err = a.stdout.Write(reply)
			}
			return err
		}),
	}
	paneFlag(c, &req.Pane)
	c.Flags().String("agent", "", "the `KIND` of CLI whose hook this is; optional, since the payload tells")
	c.Flags().StringVar(&req.Detail, "detail", "", "`TEXT` to show beside the state")
	return c
}

// readPayload takes one JSON value from stdin, and whatever fields of it make sense.
func readPayload(optional bool) (p providers.Payload) {
	if term.IsTerminal(unix.Stdin) {
		return p // what is typed there is the agent's
	}
	in := &patientStdin{wait: payloadWait}
	if optional {
		in.wait = optionalPayloadWait
	}
	_ = json.NewDecoder(io.LimitReader(in, payloadLimit)).Decode(&p)
	p.Complete()
	return p
}

// patientStdin gives up on a stdin that is open and silent.
type patientStdin struct{ wait time.Duration }

func (in *patientStdin) Read(buf []byte) (int, error) {
	for {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(unix.Stdin), Events: unix.POLLIN}}, int(in.wait.Milliseconds()))
		if errors.Is(err, unix.EINTR) {
			continue
		}
		if ready <= 0 {
			return 0, io.EOF
		}
		in.wait = payloadWait
		return os.Stdin.Read(buf)
	}
}
