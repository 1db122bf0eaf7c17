package e2e

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	"amux/e2e/rig"
	"amux/internal/channel"
	"amux/messages"
	"amux/providers"
)

func TestAFailedWaitDoesNotInviteASecondSend(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	dir := filepath.Join(r.Root, "channel")
	go func() {
		_ = channel.Serve(t.Context(), dir, func(_ context.Context, req channel.Request, _ func(string)) (any, error) {
			if req.Op == "send" {
				return messages.Message{ID: 7, Status: messages.Pending}, nil
			}
			return nil, errors.New("the disk is full")
		})
	}()
	r.Eventually("the channel is served", func() bool { return r.Exists(filepath.Join(dir, "bell")) })
	res := r.With(providers.ChannelVariable+"="+dir).Try("send", "brave-hawk", "hello")
	r.Want(res, 3, "the disk is full", "#7 is queued", "do not send it again")
}

func TestHooksOutliveAnUpgradeThatMovesALink(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	install := func(version string) {
		const script = `cd "$1" && mkdir "$2" && cp "$0" "$2/amux" && ln -s "$2/amux" new && mv new amux`
		r.Is("install", r.Exec("", "sh", "-c", script, filepath.Join(rig.Bin, "amux"), r.Root, version), rig.Result{})
	}
	install("v1")
	r.Want(r.Exec("", filepath.Join(r.Root, "amux"), "spw", "shop", "-a", "bot"), 0)

	install("v2")
	r.Remove(filepath.Join(r.Root, "v1"))
	// The hook comes first, since any other amux command would mend the link.
	links, _ := filepath.Glob(filepath.Join(r.State, "run/*/bin/amux"))
	r.Is("links", len(links), 1)
	r.Want(r.Exec("", links[0], "event", "emit", "notify", "--pane", "%0"), 0)
	r.Says(r.Amux("event", "tail"), `"notify"`)
}

func TestALabelWorksAsLswPrintsIt(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team := r.Team("bot:2")
	r.Says(r.Amux("send", team[1].Label, "hello"), "delivered to "+team[1].Name)
}

func TestAWrongNumberOfArgumentsIsNamed(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Want(r.Try("event", "wait"), 2, "an argument is missing", "wait AGENT")
	r.Want(r.Try("kw", "shop", "task0"), 2, `"task0" is one argument too many`)
}
