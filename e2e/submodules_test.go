package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"amux/e2e/rig"
)

// withSubmodule is a machine whose repository has the submodule lib, which has the submodule inner.
func withSubmodule(t *testing.T) *rig.Rig {
	t.Parallel()
	r := rig.New(t)
	r.Git("config", "--global", "protocol.file.allow", "always")
	lib := r.NewRepo("lib")
	runIn(r, lib, "git submodule --quiet add "+r.NewRepo("inner")+"; git commit -qm Inner")
	runIn(r, r.Dir, "git submodule --quiet add "+lib+"; git commit -qm Lib")
	return r
}

// runIn runs a shell script, which must succeed.
func runIn(r *rig.Rig, dir, script string) {
	r.T.Helper()
	r.Want(r.In(dir).Exec("", "sh", "-ec", script), 0)
}

const initSubmodules = "git submodule --quiet update --init --recursive; "

func TestWorkInASubmoduleIsNeverRemoved(t *testing.T) {
	t.Parallel()
	const (
		work     = "echo work >new; git add new; git commit -qm Work; "
		recorded = initSubmodules + "cd lib; " + work + "cd ..; git commit -qam Bump; "
	)
	for name, c := range map[string]struct{ script, named string }{
		"edited":            {initSubmodules + "echo work >lib/TODO.md", "repository lib"},
		"hidden":            {initSubmodules + "cd lib; git update-index --assume-unchanged TODO.md; echo work >TODO.md", "repository lib"},
		"committed":         {recorded, "repository lib"},
		"tagged":            {initSubmodules + "cd lib; " + work + "git tag mine; git switch -q --detach HEAD~", "repository lib"},
		"recorded and left": {recorded + "git -C lib switch -q --detach HEAD~", "repository lib"},
		"one level down":    {initSubmodules + "cd lib/inner; " + work + "cd ..; git commit -qam Bump; git push -q origin HEAD:refs/heads/b; cd ..; git commit -qam Bump", "repository lib"},
		"never initialised": {"echo work >lib/new", "repository lib"},
		"deinitialised":     {recorded + "git submodule --quiet deinit lib", "/modules/lib"},
		"worktree deleted":  {recorded + `rm -rf "$PWD"`, "/modules/lib"},
	} {
		t.Run(name, func(t *testing.T) {
			r := withSubmodule(t)
			a := r.Spawn("spw", "shop", "-a", "cat")[0]
			runIn(r, a.Worktree, c.script)
			files := func() string {
				return r.Exec("", "find", a.Worktree, filepath.Join(r.Dir, ".git/worktrees", a.Name, "modules"), "-type", "f").Out
			}
			before := files()
			r.Fails(c.named, "kg", "shop", "task0", "--clean")
			r.Fails(c.named, "kg", "shop", "task0", "--clean", "--force")
			r.Amux("kg", "shop", "task0")
			kept := r.Amux("gc")
			r.Says(kept, "kept worktree", c.named)
			r.Is("gc advises a --force that would be refused", strings.Contains(kept, "--force"), false)
			r.Is("the files", files(), before)
		})
	}
}

func TestSubmodulesThatHoldNoWorkAreRemoved(t *testing.T) {
	r := withSubmodule(t)
	runIn(r, r.Root+"/lib", "git switch -q --detach; git commit -q --allow-empty -m Release; git tag v1; git switch -q main")
	team := r.Spawn("spw", "shop", "-a", "cat:4")
	for i, script := range []string{
		"cd lib; git commit -q --allow-empty -m Draft; git commit -q --allow-empty --amend -m Work; git push -q origin HEAD:refs/heads/b; cd ..; git commit -qam Bump",
		"git submodule --quiet deinit lib",
		`rm -rf "$PWD"`,
	} {
		runIn(r, team[i].Worktree, initSubmodules+script)
	}
	r.Amux("kw", "shop", "--clean")
	r.Is("worktrees", r.Worktrees(), 0)
}

func TestRestoreKeepsTheSubmoduleCommitsOfADeletedWorktree(t *testing.T) {
	r := withSubmodule(t)
	a := r.Team("bot")[0]
	runIn(r, a.Worktree, initSubmodules+"git -C lib commit -q --allow-empty -m Work")
	r.CrashServer()
	r.Remove(a.Worktree)
	module := filepath.Join(r.Dir, ".git/worktrees", a.Name, "modules/lib")
	r.Want(r.Try("restore"), 1, module)
	runIn(r, r.Root, "mv "+module+" rescued")
	r.Amux("restore")
	r.Whole(a)
}

func TestATaskWithSubmodulesIsSetAside(t *testing.T) {
	r := withSubmodule(t)
	_, dir := committedTeam(r, 1)
	runIn(r, dir, initSubmodules+"echo work >lib/inner/draft")
	r.Amux("kw", "shop")
	r.Want(r.Try("spw", "shop", "-a", "cat"), 0, "starts afresh")
	r.Is("the draft", r.In(filepath.Join(dir+"-1", "lib/inner")).Git("status", "--short"), "?? draft")
	r.Fails("nested repository lib", "kw", "shop", "--clean", "--force")
	r.Remove(dir + "-1/lib/inner/draft")
	r.Amux("kw", "shop", "--clean")
	r.Is("worktrees", r.Worktrees(), 0)
}
