//go:build runtimes

package runtimes

import (
	"testing"

	"amux/e2e/rig"
)

// It is not parallel, so that it has the machine to itself.
func TestSoakInPods(t *testing.T) {
	h := setUp(rig.New(t), kubernetes)
	h.Soak(h.start("spw", "shop", "-a", "bot:32"), 320, 1, h.prompts)
}
