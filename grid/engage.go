package grid

import (
	"context"
	"encoding/base64"
	"os"
	"strings"

	"amux/internal/lock"
	"amux/internal/proc"
)

// Engage makes sure of a tmux server that stays up with no pane in it, so that its controller can start a workspace's cards.
// Their agents get this keeper's environment, which the server holds in memory.
func (k Keeper) Engage(ctx context.Context, workspaceID string) (proc.ID, error) {
	release, err := lock.Exclusive(ctx, k.Run().Lock("hold"))
	if err != nil {
		return "", err
	}
	defer release()
	if err := Link(k.Run(), true); err != nil {
		return "", err
	}
	boot, err := k.boot()
	if err != nil {
		return "", err
	}
	pid, err := k.Tmux.Hold(ctx, boot, "env_"+workspaceID, encodeEnv(boot.Env))
	return proc.Identify(pid), err
}

// Disengage lets the server exit with its last pane, unless needed says that it still has cards to run. It returns that answer.
func (k Keeper) Disengage(ctx context.Context, needed func() (bool, error)) (bool, error) {
	release, err := lock.Exclusive(ctx, k.Run().Lock("hold"))
	if err != nil {
		return false, err
	}
	defer release()
	held, err := needed()
	if err != nil {
		return false, err
	}
	return held, k.Tmux.StayUp(ctx, held)
}

// EngagedEnv is the environment that Engage left for a workspace, or else this process's. It fails if the server is gone.
func (k Keeper) EngagedEnv(ctx context.Context, workspaceID string) ([]string, error) {
	encoded, err := k.Tmux.Held(ctx, "env_"+workspaceID)
	if err != nil || encoded == "" {
		return os.Environ(), err
	}
	return decodeEnv(encoded)
}

func encodeEnv(env []string) string {
	return base64.StdEncoding.EncodeToString([]byte(strings.Join(env, "\x00")))
}

func decodeEnv(encoded string) ([]string, error) {
	env, err := base64.StdEncoding.DecodeString(encoded)
	return strings.Split(string(env), "\x00"), err
}
