//go:build bench

package bench

import (
	"time"

	"amux/agents"
	"amux/e2e/rig"
)

// scripts/bench.sh prepares the CLIs only if the name of a chosen row starts with "real ".
func init() {
	for _, provider := range []string{"claude", "codex"} {
		add("real "+provider+": send when idle", 3, func(b *bench) figure { return sendToReal(b, provider) })
	}
}

func sendToReal(b *bench, provider string) figure {
	if _, err := rig.Isolated(); err != nil {
		b.skip("(needs Node and a Linux network namespace; see scripts/isolated.sh)")
	}
	r := rig.NewReal(b.T).Rig
	a := r.Spawn("spw", "shop", "-a", provider)[0]
	hub := connect(r)
	defer hub.DB.Close() //nolint:errcheck // only read
	whenIdle := func(sample sampler) sampler {
		return func() time.Duration {
			awaitIdle(r, hub, a)
			time.Sleep(300 * time.Millisecond) // the CLI draws its box after its hook
			return sample()
		}
	}
	// The model takes a moment, so that the turn is sure to be seen.
	const prompt = "SLOW: 0.1"
	send := whenIdle(command(r, "amux", "send", a.Name, prompt))
	paste := whenIdle(func() time.Duration {
		changed, err := hub.Bells().Listen(a.ID)
		must(r, err)
		defer changed.Close()
		return timed(func() {
			r.Tmux("set-buffer", prompt, ";", "paste-buffer", "-dp", "-t", a.Pane, ";", "send-keys", "-t", a.Pane, "Enter")
			for start := time.Now(); stored(r, hub, a).State != agents.Busy; must(r, changed.Wait(b.Context(), time.Second)) {
				if time.Since(start) > rig.Patience {
					b.Fatal("the pasted prompt was not submitted:\n" + r.Screen(a.Pane))
				}
			}
		})
	})
	send() // a CLI's first turn is slow
	return compareAtLeast(9, send, "paste to hook", paste)
}
