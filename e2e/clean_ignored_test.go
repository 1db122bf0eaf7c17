package e2e

import (
	"path/filepath"
	"testing"

	"amux/e2e/rig"
)

// ignoredClone is an agent whose worktree has a clone at the ignored path tmp/library. The script runs there.
func ignoredClone(t *testing.T, script string) *rig.Rig {
	t.Helper()
	r := rig.New(t)
	r.Commit(r.Dir, ".gitignore", "tmp\n")
	clone := filepath.Join(r.Spawn("spw", "shop", "-a", "cat")[0].Worktree, "tmp/library")
	library := r.NewRepo("library")
	r.Git("clone", "--quiet", library, clone)
	r.Commit(library, "newer", "x")
	r.Want(r.In(clone).Exec("", "sh", "-ec", "commit() { echo >>mine; git add mine; git commit -qm mine; }; "+script), 0)
	return r
}

func TestCleanKeepsWorkInARepositoryAtAnIgnoredPath(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"commit":           "commit",
		"rebased":          "commit; git pull -q --rebase",
		"revert":           "git revert --no-edit HEAD",
		"stash":            "echo >>TODO.md; git stash -q",
		"its worktree":     "git worktree add -qb side $BOT_LOG/side; cd $BOT_LOG/side; commit",
		"deeper":           "git init -q inner; cd inner; commit",
		"our own checkout": "cd ../..; git worktree add -q --detach tmp/library/own; echo >tmp/library/own/draft",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ignoredClone(t, script).Fails("nested repository tmp/library", "kw", "shop", "--clean", "--force")
		})
	}
}

func TestCleanRemovesWhatAToolLeavesAtAnIgnoredPath(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"pushed":           "commit; git push -q origin HEAD:pushed",
		"patched":          "echo >>TODO.md; git init -q empty",
		"fetched by URL":   "git fetch -q $(git remote get-url origin) main; git checkout -qb pinned FETCH_HEAD",
		"pulled by URL":    "git pull -q $(git remote get-url origin) main",
		"our own branches": "cd ../..; git worktree add -qb side tmp/side; cd tmp/side; commit",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := ignoredClone(t, script)
			r.Says(r.Amux("kw", "shop", "--clean"), "removed 2 worktrees")
		})
	}
}

func TestALockedWorktreeIsKeptEvenWhileItIsAway(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Spawn("spw", "shop", "-a", "cat")[0]
	r.Git("worktree", "lock", a.Worktree)
	r.Want(r.Try("kw", "shop", "--clean"), 1, "a worktree is locked", "git worktree unlock")
	away := filepath.Join(r.Root, "away")
	r.Want(r.Exec("", "mv", a.Worktree, away), 0)
	r.Want(r.Try("kw", "shop", "--clean", "--force"), 1, "is away", "nothing was ended")
	r.Amux("kw", "shop")
	r.Says(r.Amux("gc", "--dry-run"), "git worktree unlock "+a.Worktree)
	r.Says(r.Amux("gc"), "git worktree unlock "+a.Worktree)
	r.In(away).Git("status")
	r.Git("worktree", "unlock", a.Worktree)
	r.Amux("gc")
	r.Is("worktrees", r.Worktrees(), 0)
}

func TestForceSavesNothingOfAWorktreeThatIsOnlyLocked(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Git("worktree", "lock", r.Spawn("spw", "shop", "-a", "cat")[0].Worktree)
	r.Amux("kw", "shop", "--clean", "--force")
	r.Is("saved refs", r.Git("for-each-ref", "refs/amux/saved"), "")
	r.Is("worktrees", r.Worktrees(), 0)
}
