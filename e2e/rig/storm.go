package rig

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"amux/events"
)

// Storm starts agents that each run a number of hooks without pause, every one a change of state.
// It fails unless the log has them all, in each agent's order, and returns how long they took.
func (r *Rig) Storm(agents, hooks int) time.Duration {
	r.T.Helper()
	script, start, done := filepath.Join(r.Root, "storm"), filepath.Join(r.Root, "storm-start"), filepath.Join(r.Root, "storm-done")
	r.Write(script, fmt.Sprintf(`#!/bin/sh
until [ -e %s ]; do sleep 0.2; done
i=0
while [ $i -lt %d ]; do
	[ $((i %% 2)) = 0 ] && kind=busy || kind=stop
	amux event emit $kind --detail "storm $i"
	i=$((i + 1))
done
echo >>%s
exec cat
`, start, hooks, done))
	r.In(r.NewRepo("stormy")).Spawn("spw", "storm", "--shared", "-a", fmt.Sprint(script, ":", agents))
	began := time.Now()
	r.Write(start, "")
	for n := range agents { // each has the whole of Patience, on however slow a machine
		r.Eventually("the agents have run their hooks", func() bool { return len(r.Read(done)) > n })
	}
	took := time.Since(began)
	next := map[string]int{}
	for line := range strings.Lines(r.Amux("event", "tail", "--workspace", "storm", "-n", fmt.Sprint(2*agents*(hooks+1)))) {
		var e events.Event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			r.T.Fatal(err)
		}
		if strings.HasPrefix(e.Detail, "storm") {
			r.Is(e.Name+"'s next event", e.Detail, fmt.Sprint("storm ", next[e.Name]))
			next[e.Name]++
		}
	}
	r.Is("agents heard from", len(next), agents)
	for name, n := range next {
		r.Is(name+"'s events", n, hooks)
	}
	return took
}
