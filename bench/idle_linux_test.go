//go:build bench

package bench

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"amux/e2e/rig"
)

const (
	// quietAfter is how long the controller keeps a close watch on an agent that has gone idle.
	quietAfter = 11 * time.Second
	idleWindow = 20 * time.Second
	tick       = 10 * time.Millisecond // the unit of CPU time in /proc
)

// idleCost is what a process uses, with its children.
type idleCost struct{ percent, megabytes float64 }

func init() {
	var cost *idleCost
	measured := func(b *bench) idleCost {
		if cost == nil {
			cost = measureIdle(b)
		}
		return *cost
	}
	add("controller CPU, 32 idle agents", 1, func(b *bench) figure { return figure{measured(b).percent, 0.5, "%", "limit, of a core"} })
	add("controller RSS, 32 idle agents", 1, func(b *bench) figure { return figure{measured(b).megabytes, 25, "MB", "limit"} })
	var atScale *idleCost
	measuredAtScale := func(b *bench) idleCost {
		if atScale == nil {
			atScale = controllerAtRest(b, newTeam(b, b.T, huge).Rig)
		}
		return *atScale
	}
	add("controller CPU, huge", 1, func(b *bench) figure { return figure{measuredAtScale(b).percent, 1, "%", "limit, of a core"} })
	add("controller RSS, huge", 1, func(b *bench) figure { return figure{measuredAtScale(b).megabytes, 50, "MB", "limit"} })
	addIdle("monitor", "16 idle agents", func(b *bench) *rig.Rig {
		r := rig.New(b.T)
		r.Team("bot:16")
		return r
	})
	addIdle("board", "1,000 cards", func(b *bench) *rig.Rig { return withCards(b, 1000) })
}

// addIdle adds the rows of what a screen costs at rest, which share one measurement.
func addIdle(name, showing string, setUp func(*bench) *rig.Rig) {
	var cost *idleCost
	measured := func(b *bench) idleCost {
		if cost == nil {
			r := setUp(b)
			terminal, pid, _ := startScreen(r, name)
			go func() { _, _ = io.Copy(io.Discard, terminal) }()
			time.Sleep(2 * time.Second) // its start is not idling
			cost = idleCostOf(r, pid)
		}
		return *cost
	}
	add(name+" CPU, "+showing, 1, func(b *bench) figure { return figure{measured(b).percent, 0.5, "%", "limit, of a core"} })
	add(name+" RSS, "+showing, 1, func(b *bench) figure { return figure{measured(b).megabytes, 30, "MB", "limit"} })
}

// measureIdle uses the agents that cost the most: each has a screen to watch and a channel to serve.
func measureIdle(b *bench) *idleCost {
	r := withStandIn(rig.New(b.T))
	all := r.Spawn("spw", "shop", "-a", "codex:32")
	hub := connect(r)
	defer hub.DB.Close() //nolint:errcheck // only read
	awaitIdle(r, hub, all...)
	return controllerAtRest(b, r)
}

func controllerAtRest(b *bench, r *rig.Rig) *idleCost {
	controller := r.Controller()
	time.Sleep(quietAfter)

	cost := idleCostOf(r, strconv.Itoa(controller.PID()))
	if !controller.Alive() {
		b.Fatal("the controller ended while it was measured")
	}
	return cost
}

func idleCostOf(r *rig.Rig, pid string) *idleCost {
	peak := 0
	before, start := cpuTime(r, pid), time.Now()
	for ; time.Since(start) < idleWindow; time.Sleep(5 * time.Millisecond) { // often, since its children are brief
		peak = max(peak, residentBytes(r, pid))
	}
	used := cpuTime(r, pid) - before
	return &idleCost{100 * used.Seconds() / time.Since(start).Seconds(), float64(peak) / 1e6}
}

// procFields reads the numbers in a process's stat file, indexed as proc(5) counts them. It is zeros for one that is gone.
func procFields(r *rig.Rig, pid string) (fields [64]int) {
	stat := r.Read(filepath.Join("/proc", pid, "stat"))
	for i, field := range strings.Fields(stat[strings.LastIndexByte(stat, ')')+1:]) {
		if i+3 < len(fields) {
			fields[i+3], _ = strconv.Atoi(field)
		}
	}
	return fields
}

// cpuTime includes the children that have ended.
func cpuTime(r *rig.Rig, pid string) time.Duration {
	f := procFields(r, pid)
	return time.Duration(f[14]+f[15]+f[16]+f[17]) * tick
}

// residentBytes includes the running children.
func residentBytes(r *rig.Rig, pid string) int {
	const flags, pages, forkedNoExec = 9, 24, 0x40
	total := procFields(r, pid)[pages]
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%s/task/*/children", pid))
	for _, list := range lists {
		for child := range strings.FieldsSeq(r.Read(list)) {
			if f := procFields(r, child); f[flags]&forkedNoExec == 0 { // until then its memory is its parent's
				total += f[pages]
			}
		}
	}
	return total * os.Getpagesize()
}
