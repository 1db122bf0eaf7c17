package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"amux/board"
	"amux/e2e/rig"
	"amux/events"
)

const integration = "amux/shop/task0/integration"

// committedTeam starts agents who have each committed a file of their own name.
func committedTeam(r *rig.Rig, n int) (team []events.Agent, integrationDir string) {
	team = r.Spawn("spw", "shop", "-a", fmt.Sprint("cat:", n))
	for _, a := range team {
		r.Commit(a.Worktree, a.Name, "work\n")
	}
	return team, filepath.Join(r.State, "worktrees/shop/task0/_integration")
}

// mergedOnce checks that each agent has one merge commit and one note of it, and that nothing is left over.
func mergedOnce(r *rig.Rig, team []events.Agent, dir string) {
	r.T.Helper()
	log, notes := r.Git("log", "--merges", "--format=%s", integration), r.Amux("notes")
	for _, a := range team {
		r.Is("merges and notes of "+a.Name, fmt.Sprint(strings.Count(log, a.Branch+"'"), strings.Count(notes, "merged "+a.Name+":")), "1 1")
	}
	r.Says(r.In(dir).Git("status"), "working tree clean")
}

func TestG8IntegrateAgainAndLeaveTheCheckoutAlone(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Git("config", "merge.ff", "only")
	r.Write(filepath.Join(r.Dir, "TODO.md"), "the user's edit\n")
	checkout := func() string {
		return r.Git("status", "--porcelain=v2", "--branch") + r.Git("diff") + r.Git("reflog", "main")
	}
	before := checkout()
	team, _ := committedTeam(r, 2)
	a, b := team[0], team[1]
	r.Commit(a.Worktree, "TODO.md", "- cart\n- pay\n- ship\n")
	r.Write(filepath.Join(a.Worktree, "draft"), "x")

	r.Fails("not found", "integrate", "shop", "task0", "--agent", "no-one")
	r.Says(r.Amux("integrate", "shop", "task0", "--agent", a.Name), "not merged: draft")
	r.Is("files", r.Git("ls-tree", "--name-only", integration), "TODO.md\n"+a.Name)
	r.Commit(a.Worktree, "more", "x\n")
	r.Amux("integrate", "shop", "task0", "--all")
	r.Says(r.Amux("integrate", "shop", "task0"), a.Name+" has no new commits")

	var notes []string
	for _, n := range r.JSON[[]board.Note]("notes") {
		notes = append(notes, n.Text)
	}
	r.Is("notes", strings.Join(notes, "\n"),
		fmt.Sprintf("merged %s: 2 commits, +3 -1\nmerged %[1]s: 1 commit, +1 -0\nmerged %s: 1 commit, +1 -0", a.Name, b.Name))
	r.Is("merges", r.Git("rev-list", "--count", "--merges", integration), "3")
	r.Is("the user's checkout", checkout(), before)
}

func TestConflictBlocksOneBranchOnly(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team, dir := committedTeam(r, 3)
	r.Commit(team[0].Worktree, "a é.txt", "one\n")
	r.Commit(team[1].Worktree, "a é.txt", "two\n")
	r.Is("exit code", r.Fails("conflict", "integrate", "shop", "task0").Code, 1)
	r.Says(r.Amux("notes", "--kind", "blocker"), team[1].Name, "a é.txt")
	mergedOnce(r, []events.Agent{team[0], team[2]}, dir)

	r.In(team[1].Worktree).Git("merge", "--quiet", "--no-edit", "-Xours", integration)
	r.Amux("integrate", "shop", "task0")
	r.Is("resolved", r.Git("show", integration+":a é.txt"), "two")
}

func TestIntegrateAfterKgAndAfterClean(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team, dir := committedTeam(r, 2)
	r.Amux("kg", "shop", "task0")
	r.Amux("integrate", "shop", "task0", "--agent", team[0].Name)
	r.Amux("kg", "shop", "task0", "--clean")
	r.Amux("integrate", "shop", "task0")
	mergedOnce(r, team, dir)
	r.Amux("kg", "shop", "task0", "--clean")
	r.Is("worktrees", r.Worktrees(), 0)
}

func TestG7EditInTheIntegrationWorktreeIsKept(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team, dir := committedTeam(r, 1)
	for _, file := range []string{team[0].Name, "TODO.md"} { // one untracked and in the way, one tracked
		r.Write(filepath.Join(dir, file), "by hand")
		res := r.Try("integrate", "shop", "task0")
		r.Says(res.Out+res.Err, file)
		r.Is("exit code, called a conflict", fmt.Sprint(res.Code, strings.Contains(res.Out+res.Err, "conflict")), "1 false")
		r.Is("the edit", r.Read(filepath.Join(dir, file)), "by hand")
	}
}

func TestG6FailingHookOrSignerAbortsCleanly(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team, dir := committedTeam(r, 1)
	aborted := func(cause string) {
		t.Helper()
		r.Says(r.Fails("not every branch", "integrate", "shop", "task0").Out, cause)
		r.Says(r.Amux("notes", "--kind", "blocker"), cause)
		r.Is("the branch", r.Git("rev-parse", integration), r.Git("rev-parse", "main"))
		r.Says(r.In(dir).Git("status"), "working tree clean")
	}
	for _, name := range []string{"pre-merge-commit", "commit-msg"} {
		hook := r.Hook(name, "echo "+name+" says no; exit 1")
		aborted(name + " says no")
		r.Remove(hook)
	}
	// A formatter that rewrites a merged file, and then objects.
	hook := r.Hook("pre-merge-commit", "echo tidy >> "+team[0].Name+"; echo reformatted; exit 1")
	aborted("reformatted")
	r.Remove(hook)

	r.Git("config", "gpg.program", "false")
	r.Git("config", "commit.gpgSign", "true")
	aborted("failed to sign")
	r.Git("config", "commit.gpgSign", "false")
	r.Amux("integrate", "shop", "task0")
	mergedOnce(r, team, dir)
}

// An interrupt takes the same path as the time limit.
func TestG6HangingHookIsEnded(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team, dir := committedTeam(r, 2)
	for _, hook := range []string{"pre-merge-commit", "post-merge"} {
		stderr, blocked := r.SignalInHook(syscall.SIGINT, hook, "true", "integrate", "shop", "task0")
		r.Says(stderr, "interrupted")
		r.Is("the hook lives", blocked.Alive(), false)
		r.Says(r.In(dir).Git("status"), "working tree clean")
	}
	r.Amux("integrate", "shop", "task0")
	mergedOnce(r, team, dir)
}
