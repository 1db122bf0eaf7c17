//go:build bench

package bench

import (
	"fmt"
	"os/exec"
	"slices"
	"time"

	"amux/e2e/rig"
)

// figure is a measurement beside its baseline.
type figure struct {
	value, baseline float64
	unit, against   string
}

func (f figure) ratio() float64 { return f.value / f.baseline }

func (f figure) show(n float64) string {
	if n >= 100 {
		return fmt.Sprintf("%.0f %s", n, f.unit)
	}
	return fmt.Sprintf("%.2f %s", n, f.unit)
}

// sampler does something once and says how long the part that counts took.
type sampler func() time.Duration

const (
	// A row stops at mostSamples, or after sampling for about rowTime once it has fewestSamples.
	fewestSamples, mostSamples = 3, 101
	rowTime                    = 2 * time.Second
	// rest lets the controller and the agents finish what a sample set off, which would slow the next.
	rest = 3 * time.Millisecond
)

// compare samples amux and its baseline in turn, so that any load on the machine falls on both.
func compare(amux sampler, against string, baseline sampler) figure {
	return compareAtLeast(fewestSamples, amux, against, baseline)
}

func compareAtLeast(samples int, amux sampler, against string, baseline sampler) figure {
	var values, baselines []time.Duration
	for start := time.Now(); len(values) < samples || len(values) < mostSamples && time.Since(start) < rowTime; {
		time.Sleep(rest)
		baselines = append(baselines, baseline())
		time.Sleep(rest)
		values = append(values, amux())
	}
	return figure{median(values), median(baselines), "ms", against}
}

func median(samples []time.Duration) (milliseconds float64) {
	slices.Sort(samples)
	return (samples[(len(samples)-1)/2] + samples[len(samples)/2]).Seconds() * 500
}

func timed(f func()) time.Duration {
	start := time.Now()
	f()
	return time.Since(start)
}

// runTimed runs a command, which must succeed, and reads all it prints.
func runTimed(cmd *exec.Cmd) (s Span, err error) {
	s.Start = time.Now()
	out, err := cmd.CombinedOutput()
	if s.End = time.Now(); err != nil {
		err = fmt.Errorf("%.200q: %w\n%s", cmd.Args, err, out)
	}
	return s, err
}

// command samples a command that a person runs.
func command(r *rig.Rig, name string, args ...string) sampler {
	return func() time.Duration {
		s, err := runTimed(r.Command(name, args...))
		must(r, err)
		return s.length()
	}
}

func must(r *rig.Rig, err error) {
	if r.T.Helper(); err != nil {
		r.T.Fatal(err)
	}
}
