package guest

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"time"

	"amux/internal/channel"
	"amux/internal/lock"
	"amux/internal/remote"
	"amux/sandbox"
)

// missedFile holds the agent's newest report if the host has not heard it. A turn that ended
// while the connection was down would otherwise leave the agent busy for ever.
const (
	missedFile = sandbox.Root + "/missed"
	missedLock = missedFile + ".lock"
)

func unheard(err error) bool {
	return errors.Is(err, remote.ErrUnreachable) || errors.Is(err, channel.ErrCut)
}

// Report tells the host of a change of state. If it does not hear, the holder tells it when it can.
func Report[Req, Res any](ctx context.Context, report Req, tell func(Req) (Res, error)) (res Res, err error) {
	if read(missedFile) != "" {
		if err := withMissed(ctx, func() error { return os.RemoveAll(missedFile) }); err != nil {
			return res, err
		}
	}
	start := time.Now()
	res, err = tell(report)
	// A controller that dies during a call soon has a successor.
	for unheard(err) && time.Since(start) < remote.Patience {
		<-time.After(50 * time.Millisecond)
		res, err = tell(report)
	}
	if unheard(err) {
		data, encodeErr := json.Marshal(report)
		err = errors.Join(err, encodeErr, write(missedFile, string(data)))
	}
	return res, err
}

// Retell passes on the report that the host missed, if there is one.
func Retell[Req, Res any](ctx context.Context, tell func(Req) (Res, error)) error {
	if read(missedFile) == "" {
		return nil
	}
	return withMissed(ctx, func() error {
		var report Req
		if json.Unmarshal([]byte(read(missedFile)), &report) == nil {
			if _, err := tell(report); unheard(err) {
				return err
			}
		}
		return os.RemoveAll(missedFile)
	})
}

// withMissed keeps an old report from overtaking a newer one.
func withMissed(ctx context.Context, f func() error) error {
	release, err := lock.Exclusive(ctx, missedLock)
	if err != nil {
		return err
	}
	defer release()
	return f()
}
