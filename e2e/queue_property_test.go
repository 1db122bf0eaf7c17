package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"amux/e2e/rig"
	"amux/events"
	"amux/merge"
)

var queueSeeds = flag.Int("queue.seeds", 2, "how many random histories the merge queue is put through")

// The seed fixes what is done; which process wins each race is left to the machine.
func TestQueueLosesNothingAndLandsOnlyWhatPassed(t *testing.T) {
	t.Parallel()
	for seed := range *queueSeeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			h := mergeHistory{Rig: rig.New(t), random: rand.New(rand.NewPCG(uint64(seed), 5))}
			// It fails for a bad file, and for two that are harmless apart.
			configure(h.Rig, `check = 'test ! -e bad && ! ls left right && git rev-parse HEAD >> "$BOT_LOG/passed"'`)
			h.team, h.dir = committedTeam(h.Rig, 4)
			h.Commit(h.team[0].Worktree, "first", "")
			start := time.Now()
			integrated(h.Rig, "merged", "--agent", h.team[0].Name)
			h.usual = time.Since(start)
			for range 6 {
				h.work()
				h.request()
			}
			h.verify()
		})
	}
}

// mergeHistory is a team that commits and integrates at random.
type mergeHistory struct {
	*rig.Rig
	random  *rand.Rand
	team    []events.Agent
	dir     string
	usual   time.Duration // what a request takes, so that kills fall inside one
	commits []string
}

func (h *mergeHistory) work() {
	for _, a := range h.team {
		in, file := h.In(a.Worktree), []string{a.Name, a.Name, a.Name, "TODO.md", "bad", "left", "right"}[h.random.IntN(7)]
		if h.random.IntN(2) == 0 { // it mends its branch
			in.Git("merge", "--quiet", "--no-edit", "-Xours", "--strategy=ort", integration)
			in.Git("rm", "--quiet", "--ignore-unmatch", "bad")
		}
		content := fmt.Sprintln(len(h.commits))
		h.Commit(a.Worktree, file, content)
		h.commits = append(h.commits, in.Git("rev-parse", "HEAD"))
	}
	h.Commit(h.Dir, "upstream", fmt.Sprintln(len(h.commits)))
}

func (h *mergeHistory) request() {
	var running sync.WaitGroup
	for range 3 {
		one := queueArgs("--agent", h.team[h.random.IntN(len(h.team))].Name)
		args := [][]string{one, one, queueArgs(), queueArgs(), queueArgs("--no-wait"), {"sync", "--base", "shop", "task0"}}[h.random.IntN(6)]
		delay := rig.Patience
		if h.random.IntN(3) > 0 {
			delay = time.Duration(h.random.Float64() * 2 * float64(h.usual))
		}
		running.Go(func() { h.KillAfter(delay, args...) })
	}
	running.Wait()
}

func (h *mergeHistory) verify() {
	h.Try(queueArgs()...)
	var all []merge.Merge
	h.Eventually("the queue is empty", func() bool {
		all = queueHistory(h.Rig)
		return !slices.ContainsFunc(all, func(m merge.Merge) bool { return m.Status.Open() })
	})
	h.T.Log(mergeStatuses(all))
	inside := h.Git("rev-list", integration)
	for _, m := range all {
		if m.Status != merge.Merged && !m.Status.Blamed() || m.Status == merge.Merged && !strings.Contains(inside, m.Tip) {
			h.T.Fatalf("#%d is %s: %s", m.ID, m.Status, m)
		}
	}
	// Each place that the branch has been in passed, and is part of where it is now.
	passed := h.Read(filepath.Join(h.Root, "passed"))
	moves := strings.Fields(h.Git("reflog", "--format=%H", integration))
	for _, commit := range moves {
		if h.Says(inside, commit); commit != moves[len(moves)-1] {
			h.Says(passed, commit)
		}
	}
	h.Says(h.In(h.dir).Git("status"), "working tree clean")
	h.Amux("kw", "shop", "--clean")
	h.Says(h.Git("rev-list", "--branches"), append(h.commits, moves...)...)
	h.Is("worktrees", h.Worktrees(), 0)
}
