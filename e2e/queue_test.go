package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"amux/agents"
	"amux/e2e/rig"
	"amux/merge"
	"amux/ops"
)

func queueArgs(flags ...string) []string {
	return append([]string{"integrate", "shop", "task0"}, flags...)
}

func mergeStatuses(merges []merge.Merge) string {
	var all []string
	for _, m := range merges {
		all = append(all, string(m.Status))
	}
	return strings.Join(all, " ")
}

// integrated runs integrate, and checks each branch's status and the exit code.
func integrated(r *rig.Rig, want string, flags ...string) []merge.Merge {
	r.T.Helper()
	res := r.Try(queueArgs(append(flags, "--json")...)...)
	var got ops.IntegrateResult
	if err := json.Unmarshal([]byte(res.Out), &got); err != nil || mergeStatuses(got.Merges) != want {
		r.T.Fatalf("want %s; got\n%s%s", want, res.Out, res.Err)
	}
	r.Is("failure", res.Code != 0, slices.ContainsFunc(got.Merges, func(m merge.Merge) bool { return !m.OK() }))
	return got.Merges
}

func queueHistory(r *rig.Rig) []merge.Merge {
	return r.JSON[ops.IntegrateResult](queueArgs("--status")...).Merges
}

func queueReaches(r *rig.Rig, want string) {
	r.T.Helper()
	r.Eventually("the queue is "+want, func() bool { return mergeStatuses(queueHistory(r)) == want })
}

func landed(r *rig.Rig, file string) bool {
	return r.Exec("", "git", "cat-file", "-e", integration+":"+file).Code == 0
}

// gatedCheck says that it has begun, and passes once the gate is opened.
const gatedCheck = `echo $$ > "$BOT_LOG/checking"; until [ -e "$BOT_LOG/gate" ]; do sleep 0.05; done`

func TestEightBranchesCostFewRuns(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team, dir := committedTeam(r, 8)
	runs := filepath.Join(r.Root, "runs")
	for bad := -1; bad < len(team); bad++ {
		want, most, culprit := slices.Repeat([]string{"merged"}, len(team)), 1, "nobody"
		if bad >= 0 {
			want[bad], most, culprit = "check-failed", 6, team[bad].Name
		}
		r.Remove(runs)
		integrated(r, strings.Join(want, " "), "--check", "echo >> "+runs+"; test ! -e "+culprit)
		if n := len(r.Read(runs)); n > most {
			t.Fatalf("%d runs with the bad branch at %d; want at most %d", n, bad, most)
		}
		r.Is("the bad branch landed", landed(r, culprit), false)
		r.Is("merges", r.Git("rev-list", "--count", "--merges", integration), fmt.Sprint(8-min(bad+1, 1)))
		r.In(dir).Git("reset", "--quiet", "--hard", "main")
	}
}

func TestOfTwoThatFailTogetherTheFirstLands(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team, _ := committedTeam(r, 2)
	configure(r, fmt.Sprintf("check = '! ls %s %s'", team[0].Name, team[1].Name))
	integrated(r, "merged check-failed")
	r.Is("landed", fmt.Sprint(landed(r, team[0].Name), landed(r, team[1].Name)), "true false")
}

func TestConflictWithARejectedBranchBlamesNobody(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team, _ := committedTeam(r, 3)
	for _, a := range team {
		r.Commit(a.Worktree, "TODO.md", a.Name+"\n")
	}
	integrated(r, "check-failed merged conflict", "--check", "test ! -e "+team[0].Name)
}

func TestFailingBaseBlamesNobody(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team, _ := committedTeam(r, 3)
	configure(r, `check = 'test -e fix || test ! -e "$BOT_LOG/outage"'`)
	integrated(r, "merged", "--agent", team[0].Name)
	r.Write(filepath.Join(r.Root, "outage"), "") // the base passed once, and no longer does
	integrated(r, "up-to-date base-failing base-failing")
	r.Is("messages", len(r.Messages()), 0)
	r.Says(r.Amux("notes", "--kind", "blocker"), "already fails")
	r.Commit(team[2].Worktree, "fix", "")
	integrated(r, "up-to-date merged merged")
}

func TestCheckHasATimeLimitAndLeavesNothingRunning(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team, _ := committedTeam(r, 1)
	pid := filepath.Join(r.Root, "pid")
	configure(r, "check_timeout = 1")
	// With so short a limit the base can run out of time too, on a loaded machine.
	r.Want(r.Try(queueArgs("--check", "test ! -e "+team[0].Name+" || sleep 999")...), 1, "timed out after 1s")
	r.Is("landed", landed(r, team[0].Name), false)

	configure(r)
	job, _ := r.Background(queueArgs("--check", "echo kept; (sleep 999 & echo $! > "+pid+"); "+gatedCheck)...)
	stray := r.ProcessIn(pid)
	r.Write(filepath.Join(r.Root, "gate"), "")
	r.Want(job.Wait(), 0, "git merge "+integration)
	r.Is("what the check left is alive", stray.Alive(), false)
	r.Is("the log", r.Read(queueHistory(r)[1].Log), "kept\n")
}

func TestEachCheckStartsFromItsCommitAndItsSetup(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	configure(r, `setup = 'test -e deps.lock || echo made > deps.lock'`,
		`check = 'test -e deps.lock && test ! -e litter && grep -q cart TODO.md && touch litter && : > TODO.md && test ! -e bad'`)
	team, _ := committedTeam(r, 2)
	r.AwaitFile(filepath.Join(team[0].Worktree, "deps.lock"))
	r.Commit(team[0].Worktree, "deps.lock", "committed\n")
	r.Commit(team[0].Worktree, "bad", "")
	integrated(r, "check-failed merged")
	r.In(team[0].Worktree).Git("revert", "--no-edit", "HEAD")
	integrated(r, "merged up-to-date")

	configure(r, `setup = 'echo no network; false'`, `check = 'true'`)
	a := r.Spawn("spg", "shop", "next", "-a", "cat")[0]
	r.Commit(a.Worktree, "work", "")
	r.Fails("setup failed in the worktree for checks", "integrate", "shop", "next")
}

func TestRequestsWaitTheirTurnWithFixedCommits(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team, dir := committedTeam(r, 4)
	runs := filepath.Join(r.Root, "runs")
	configure(r, "check = '''echo >> "+runs+"; "+gatedCheck+"'''")
	first, _ := r.Background(queueArgs("--agent", team[0].Name)...)
	r.AwaitFile(filepath.Join(r.Root, "checking"))
	jobs := []rig.Job{first}
	for _, a := range team[1:] {
		job, _ := r.Background(queueArgs("--agent", a.Name)...)
		jobs = append(jobs, job)
	}
	queueReaches(r, "running queued queued queued")
	r.Says(r.Amux(queueArgs("--no-wait")...), "is running", "is queued", "--status")
	queueReaches(r, "running queued queued queued")
	r.Commit(team[0].Worktree, "late", "")
	r.Commit(team[1].Worktree, "late", "")
	r.Is("the branch before the check has passed", r.Git("rev-parse", integration), r.Git("rev-parse", "main"))

	r.Write(filepath.Join(r.Root, "gate"), "")
	for _, job := range jobs {
		r.Want(job.Wait(), 0, "merged")
	}
	mergedOnce(r, team, dir)
	r.Is("later commits landed, runs", fmt.Sprint(landed(r, "late"), len(r.Read(runs))), "false 2")
	r.Says(r.Amux(queueArgs("--status")...), "#4 ", "merged "+team[3].Name+": 1 commit, +1 -0")
}

func TestSimultaneousRequestsMergeEachBranchOnce(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team, dir := committedTeam(r, 3)
	var jobs []rig.Job
	for _, a := range team {
		own, _ := r.Background(queueArgs("--agent", a.Name)...)
		all, _ := r.Background(queueArgs()...)
		jobs = append(jobs, own, all)
	}
	for _, job := range jobs {
		r.Want(job.Wait(), 0)
	}
	mergedOnce(r, team, dir)
}

func TestNoWaitNeedsNoServer(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team, dir := committedTeam(r, 2)
	r.CrashServer()
	integrated(r, "queued queued", "--no-wait", "--check", gatedCheck)
	r.AwaitFile(filepath.Join(r.Root, "checking"))
	r.Amux("kw", "shop")
	r.Fails("still merging", "spw", "shop", "-a", "cat")
	clean, _ := r.Background("kw", "shop", "--clean")
	r.Eventually("the clean waits", func() bool { return strings.Contains(clean.SoFar().Err, "2 queued merges") })
	r.Write(filepath.Join(r.Root, "gate"), "")
	r.Want(clean.Wait(), 0)
	r.Is("landed, worktree", fmt.Sprint(landed(r, team[0].Name), landed(r, team[1].Name), r.Exists(filepath.Dir(dir))), "true true false")
}

func TestInterruptWithdrawsAndAKillDoesNot(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team, dir := committedTeam(r, 1)
	checking := filepath.Join(r.Root, "checking")
	signal := func(sig os.Signal) {
		r.Remove(checking)
		job, process := r.Background(queueArgs("--check", gatedCheck)...)
		check := r.ProcessIn(checking)
		if err := process.Signal(sig); err != nil {
			t.Fatal(err)
		}
		job.Wait()
		r.Eventually("the check ends", func() bool { return !check.Alive() })
	}
	signal(os.Interrupt)
	r.Is("the queue", mergeStatuses(queueHistory(r)), "withdrawn")
	signal(syscall.SIGKILL)
	r.Write(filepath.Join(r.Root, "gate"), "")
	r.Eventually("the controller takes it up", func() bool { return strings.Contains(r.Amux("notes"), "merged") })
	mergedOnce(r, team, dir)
}

func TestCommitByHandDuringACheckIsCheckedToo(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team, dir := committedTeam(r, 1)
	job, _ := r.Background(queueArgs("--check", gatedCheck+"; ! ls by-hand "+team[0].Name)...)
	r.AwaitFile(filepath.Join(r.Root, "checking"))
	r.Commit(dir, "by-hand", "")
	r.Write(filepath.Join(r.Root, "gate"), "")
	r.Want(job.Wait(), 1, "the check fails")
	r.Is("landed", fmt.Sprint(landed(r, "by-hand"), landed(r, team[0].Name)), "true false")
}

func TestG7WorkStagedBetweenTwoMergesIsKept(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	committedTeam(r, 2)
	r.Hook("post-merge", "echo by hand > staged; git add staged")
	r.Says(integrated(r, "merged failed")[1].Reason, "staged", "refs/amux/saved/")
	r.Is("the saved work", r.Git("show", r.Git("for-each-ref", "--format=%(refname)", "refs/amux/saved")+":staged"), "by hand")
}

func TestG6HookOrSignerStopsACheckedMergeToo(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team, dir := committedTeam(r, 1)
	hook := r.Hook("pre-merge-commit", "echo the hook says no; exit 1")
	r.Says(integrated(r, "failed", "--check", "true")[0].Reason, "the hook says no")
	r.Remove(hook)
	unsigned := r.With("GIT_CONFIG_PARAMETERS='commit.gpgSign=true' 'gpg.program=false'")
	r.Says(integrated(unsigned, "failed", "--check", "true")[0].Reason, "failed to sign")
	r.Write(filepath.Join(dir, "TODO.md"), "by hand")
	r.Says(integrated(r, "failed", "--check", "true")[0].Reason, "uncommitted changes to TODO.md")
	r.Is("landed, messages", fmt.Sprint(landed(r, team[0].Name), len(r.Messages())), "false 0")
}

func TestDryRunChangesNothing(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team, _ := committedTeam(r, 3)
	r.Commit(team[0].Worktree, "TODO.md", "one\n")
	r.Commit(team[1].Worktree, "TODO.md", "two\n")
	everything := func() string {
		return r.Git("for-each-ref") + r.Git("count-objects") + r.Git("worktree", "list") + r.Amux("notes") + r.Amux("messages") + r.Amux(queueArgs("--status")...)
	}
	before := everything()
	merges := integrated(r, "would-merge conflict would-merge", "--dry-run", "--check", "false")
	r.Is("size and files", fmt.Sprint(merges[0], merges[1].Conflicts), "would merge "+team[0].Name+": 2 commits, +2 -2 [TODO.md]")
	r.Is("everything", everything(), before)
	integrated(r, "merged conflict merged")
}

func TestFailuresGoBackToTheirOwners(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	team := r.Team("claude:3")
	r.Commit(team[0].Worktree, "TODO.md", "one\n")
	r.Commit(team[1].Worktree, "TODO.md", "two\n")
	r.Commit(team[2].Worktree, "bad", "")
	integrated(r, "merged conflict check-failed", "--check", `seq 9000; test ! -e bad || { printf '\033[31m%s\377\n' "cart is $((40+2))"; false; }`)
	r.Hears(team[1], "conflict in TODO.md", "merge-queue", "amux sync")
	r.Hears(team[2], "cart is 42", "\n9000\n")
	r.Says(r.Amux("notes", "--kind", "blocker"), team[1].Name, team[2].Name)
	r.Is("messages", len(r.Messages()), 2)
}

func TestAgentIntegratesAndSyncsItself(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"claude", "codex"} { // codex goes through its channel
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t).WithStandIns()
			configure(r, `check = 'test ! -e bad'`)
			team := r.Team(provider + ":2")
			a, b := team[0], team[1]
			r.Commit(a.Worktree, "TODO.md", "one\n")
			r.Commit(b.Worktree, "TODO.md", "two\n")
			r.Want(r.As(a, "amux integrate --check true"), 1, "needs full access")
			r.Want(r.As(a, "amux integrate"), 0, "merged "+a.Name)
			r.Is("the queue", mergeStatuses(queueHistory(r)), "merged")
			r.Want(r.As(b, "amux integrate"), 1, "conflict in TODO.md")
			r.Hears(b, "conflict in TODO.md")

			release := r.Occupy(b)
			r.Reach(b.Name, agents.Busy)
			r.Want(r.As(a, "amux sync "+b.Name), 1, "left alone")
			r.Want(r.As(b, "amux sync"), 1, "conflict in TODO.md")
			release()
			r.Commit(b.Worktree, "TODO.md", "both\n")
			r.Want(r.As(b, "amux integrate --no-wait"), 0, "queued")
			queueReaches(r, "merged conflict merged")
			r.Want(r.As(a, "amux sync && cat TODO.md && amux integrate --status"), 0, "both", "#3")
			r.Commit(a.Worktree, "bad", "")
			r.Want(r.As(a, "amux integrate"), 1, "the check fails")
			r.Want(r.As(a, "amux pr shop task0"), 1, "ask your user")
			r.Fails("name the workspace and the task", "integrate")
		})
	}
}
