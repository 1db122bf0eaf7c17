package e2e

import (
	"flag"
	"fmt"
	"testing"

	"amux/e2e/rig"
	"amux/events"
)

var (
	soakFull = flag.Bool("soak.full", false, "run TestSoak with 16 agents and 2,000 messages")
	soakSeed = flag.Uint64("soak.seed", 1, "the seed of TestSoak's receivers, texts and kills")
)

func TestSoak(t *testing.T) {
	t.Parallel()
	size, total := 4, 120
	if *soakFull {
		size, total = 16, 2000
	}
	r := rig.New(t)
	r.Soak(r.Team(fmt.Sprint("bot:", size)), total, *soakSeed, func(a events.Agent) []string { return r.Prompts(a.Name) })
}
