package e2e

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"amux/agents"
	"amux/e2e/rig"
)

// killAtRandom runs a scenario once to time its command, and then with that command killed at seeded instants across that time.
func killAtRandom(t *testing.T, scenario func(r *rig.Rig, kill func(args ...string))) {
	t.Parallel()
	const rounds = 6
	var took time.Duration
	t.Run("whole", func(t *testing.T) {
		r := rig.New(t)
		scenario(r, func(args ...string) { start := time.Now(); r.Amux(args...); took = time.Since(start) })
	})
	random := rand.New(rand.NewPCG(1, 2))
	for i := range rounds {
		delay := time.Duration((float64(i) + random.Float64()) / rounds * float64(took))
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			r := rig.New(t)
			t.Log("killed after", delay)
			scenario(r, func(args ...string) { r.KillAfter(delay, args...) })
		})
	}
}

// countedBot logs each start, with what it found in its worktree.
const countedBot = `echo $AMUX_NAME $(cat TODO.md) >> "$BOT_LOG/starts"; exec bot`

// startedWhole checks that the only agents, panes, branches and starts are those of one grid of two counted bots.
func startedWhole(r *rig.Rig, starts int) {
	r.T.Helper()
	team := r.Listed()
	r.AllReach(team, agents.Idle)
	r.Whole(team...)
	log := r.Read(filepath.Join(r.Root, "starts"))
	r.Is("agents, branches, worktrees, starts", fmt.Sprint(len(team), len(r.Branches()), r.Worktrees(), strings.Count(log, "\n")), fmt.Sprint("2 3 3 ", 2*starts))
	r.Is("panes", r.Tmux("list-panes", "-a", "-F", "#D"), team[0].Pane+"\n"+team[1].Pane)
	for _, a := range team {
		r.Is("starts of "+a.Name, strings.Count(log, a.Name+" - cart - checkout\n"), starts)
	}
}

var spwCounted = []string{"spw", "shop", "-a", countedBot + ":2"}

func TestG4SpwKilledAtRandom(t *testing.T) {
	killAtRandom(t, func(r *rig.Rig, kill func(...string)) {
		kill(spwCounted...)
		if res := r.Try(spwCounted...); res.Code != 0 {
			r.Says(res.Err, "workspace shop is running") // the kill came too late
		}
		startedWhole(r, 1)
	})
}

func TestG4SpwKilledInsideGit(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.SignalInHook(syscall.SIGKILL, "reference-transaction", `[ $1 = prepared ] && grep -q refs/heads/amux/`, spwCounted...)
	r.SignalInHook(syscall.SIGKILL, "post-checkout", "true", spwCounted...)
	r.Amux(spwCounted...)
	startedWhole(r, 1)
}

func TestInterruptedSpwUndoesItself(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	stderr, _ := r.SignalInHook(syscall.SIGINT, "post-checkout", "true", spwCounted...)
	r.Says(stderr, "undone")
	r.Bare()
}

func TestSpwKilledWhileSettingAnEarlierTaskAside(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	committedTeam(r, 1)
	r.Amux("integrate", "shop", "task0")
	merged := r.Git("rev-parse", integration)
	r.Amux("kw", "shop")
	killInRefUpdate(r, "spw", "shop", "-a", "cat")
	r.Is("the renamed branch", r.Git("rev-parse", integration+"-1"), merged)
	a := r.Spawn("spw", "shop", "-a", "cat")[0]
	r.Is("branch", a.Branch, "amux/shop/task0/"+a.Name)
	r.Is("the earlier work", r.Git("rev-parse", integration+"-1"), merged)
	r.Amux("kw", "shop", "--clean")
	r.Is("worktrees", r.Worktrees(), 0)
}

func TestIntegrateKilledAtRandom(t *testing.T) {
	killAtRandom(t, func(r *rig.Rig, kill func(...string)) {
		team, dir := committedTeam(r, 2)
		kill("integrate", "shop", "task0")
		r.Amux("integrate", "shop", "task0")
		mergedOnce(r, team, dir)
	})
}

func TestIntegrateKilledInsideGit(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team, dir := committedTeam(r, 2)
	r.Amux("kw", "shop", "--clean")
	for _, at := range [][2]string{
		{"post-index-change", "rm TODO.md"}, // half a checkout
		{"pre-merge-commit", "true"}, {"commit-msg", "true"}, {"post-merge", "true"},
	} {
		r.SignalInHook(syscall.SIGKILL, at[0], at[1], "integrate", "shop", "task0")
	}
	r.Amux("integrate", "shop", "task0")
	mergedOnce(r, team, dir)
}

func TestKgKilledAtRandom(t *testing.T) {
	killAtRandom(t, func(r *rig.Rig, kill func(...string)) {
		a := r.Spawn("spw", "shop", "-a", "cat:2")[1]
		running := r.PaneProcess(a.Pane)
		r.Write(filepath.Join(a.Worktree, "draft"), "work")
		kg := []string{"kg", "shop", "task0", "--clean", "--force"}
		kill(kg...)
		if res := r.Try(kg...); res.Code != 0 {
			r.Says(res.Err, "not found") // the kill came too late
		}
		r.Is("alive, agents, worktrees, directory", fmt.Sprint(running.Alive(), r.Listed(), r.Worktrees(), r.Exists(filepath.Dir(a.Worktree))), "false [] 0 false")
		r.Is("the one saved copy", r.Git("show", r.Git("for-each-ref", "--format=%(refname)", "refs/amux/saved")+":draft"), "work")
	})
}

func TestRestoreKilledAtRandom(t *testing.T) {
	killAtRandom(t, func(r *rig.Rig, kill func(...string)) {
		team := r.Spawn(spwCounted...)
		r.AllReach(team, agents.Idle)
		r.CrashServer()
		r.Remove(team[0].Worktree)
		kill("restore")
		r.Amux("restore")
		startedWhole(r, 2)
	})
}

func TestRestoreNeedsNoLockOnTheBranch(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Team("bot")[0]
	r.CrashServer()
	r.Remove(a.Worktree)
	r.Write(filepath.Join(r.Dir, ".git/refs/heads", a.Branch+".lock"), "")
	r.Amux("restore")
	r.Whole(a)
}

// killInRefUpdate kills amux's whole process group while git is changing a ref. Then it lets git finish.
func killInRefUpdate(r *rig.Rig, args ...string) {
	held, gate := filepath.Join(r.Root, "held"), filepath.Join(r.Root, "gate")
	r.Hook("reference-transaction", "[ -e "+held+" ] || echo $PPID >"+held+"; until [ -e "+gate+" ]; do sleep 0.05; done")
	amux := r.Command("amux", args...)
	amux.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	r.Is("the start", amux.Start(), nil)
	git := r.ProcessIn(held)
	r.Is("the kill", syscall.Kill(-amux.Process.Pid, syscall.SIGKILL), nil)
	_ = amux.Wait() // it fails, being killed
	r.Write(gate, "")
	r.Eventually("git has finished", func() bool { return !git.Alive() })
}

func TestADeletionOfBranchesOutlivesAKill(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Spawn("spw", "shop", "-a", "cat")
	r.Amux("kw", "shop", "--clean")
	killInRefUpdate(r, "gc")
	r.Is("branches, lock", fmt.Sprint(r.Branches(), r.Exists(filepath.Join(r.Dir, ".git/packed-refs.lock"))), "[] false")
}

func TestSavingWorkOutlivesAKill(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Write(filepath.Join(r.Spawn("spw", "shop", "-a", "cat")[0].Worktree, "draft"), "work")
	killInRefUpdate(r, "kw", "shop", "--clean", "--force")
	r.Is("the saved copy", r.Git("show", r.Git("for-each-ref", "--format=%(refname)", "refs/amux/saved")+":draft"), "work")
}

// Newer versions of git take this lock in every merge, so a kill can leave it. The hook stands for that instant.
func TestALockOnPackedRefsThatAKilledMergeLeftIsRemoved(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team, dir := committedTeam(r, 1)
	lock, held := filepath.Join(r.Dir, ".git/packed-refs.lock"), filepath.Join(r.Root, "held")
	r.Hook("post-merge", "[ -e "+held+" ] && exit; touch "+lock+"; echo $PPID >"+held+"; while kill -0 $PPID; do sleep 0.05; done")
	amux := r.Command("amux", "integrate", "shop", "task0")
	amux.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	r.Is("the start", amux.Start(), nil)
	git := r.ProcessIn(held)
	r.Is("the kill", syscall.Kill(-amux.Process.Pid, syscall.SIGKILL), nil)
	_ = amux.Wait() // it fails, being killed
	r.Crash(git)
	r.Amux("integrate", "shop", "task0")
	mergedOnce(r, team, dir)
	r.Amux("kw", "shop", "--clean")
	r.Is("the lock is there", r.Exists(lock), false)
}

func TestAnotherGitsLockOnPackedRefsStopsOnlyDeletions(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team, dir := committedTeam(r, 1)
	lock := filepath.Join(r.Dir, ".git/packed-refs.lock")
	r.Write(lock, "")
	r.Amux("integrate", "shop", "task0")
	mergedOnce(r, team, dir)
	r.Amux("kw", "shop", "--clean")
	r.Git("merge", integration)
	r.Is("what gc claims", r.Fails("packed-refs.lock", "gc").Out, "")
	r.Remove(lock)
	r.Amux("gc")
	r.Is("branches", len(r.Branches()), 0)
}
