package e2e

import (
	"fmt"
	"path/filepath"
	"testing"

	"amux/e2e/rig"
	"amux/grid"
	"amux/internal/proc"
)

func TestT9ChildrenGoAndStrangersStay(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	stranger := r.Command("sleep", "999")
	if err := stranger.Start(); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = stranger.Process.Kill(); _ = stranger.Wait() }()
	const child = `sh -c 'echo $$ > $0; exec sleep 999'`
	a := r.Spawn("spw", "shop", "-a", fmt.Sprintf(`trap '' HUP TERM; %s deaf & (%[1]s orphan &); (env -i PATH="$PATH" %[1]s unmarked &); wait`, child))[0]
	var children []proc.ID
	for _, name := range []string{"deaf", "orphan", "unmarked"} {
		children = append(children, r.ProcessIn(filepath.Join(a.Worktree, name)))
	}
	r.Amux("kw", "shop")
	for i, id := range children {
		r.Is(fmt.Sprint("child ", i, " lives"), id.Alive(), false)
	}
	r.Is("the stranger lives", proc.Identify(stranger.Process.Pid).Alive(), true)
}

func TestG1CleanRefusesWorkAndForceSavesIt(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ script, named, saved string }{
		"edit":      {"echo work > TODO.md", "TODO.md", ":TODO.md"},
		"untracked": {"git config status.showUntrackedFiles no; mkdir d; echo work > d/new", "d/new", ":d/new"},
		"detached":  {"git switch -q --detach; echo work > new; git add new; git commit -qm new", "detached HEAD", "^:new"},
		"staged":    {"echo work > new; git add new; rm new", "new", "^2:new"},
		"hidden":    {"git update-index --assume-unchanged TODO.md; echo work > TODO.md", "TODO.md", ":TODO.md"},
		"rebase":    {"git commit -qm x --allow-empty; echo work > TODO.md; ! git rebase --autostash -x false HEAD~ >/dev/null 2>&1", "autostash", "^2:TODO.md"},
		"merge":     {"git switch -qc side; git commit -qm x --allow-empty; git switch -q -; echo work > TODO.md; git merge --autostash --no-ff --no-commit side >/dev/null 2>&1", "autostash", "^2:TODO.md"},
		"own ref":   {"echo work > new; git add new; git commit -qm new; git update-ref refs/worktree/x HEAD; git reset -q --hard HEAD~", "refs/worktree", "^2:new"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t)
			a := r.Spawn("spw", "shop", "-a", "cat:2")[1]
			running := r.PaneProcess(a.Pane)
			r.Is("set-up", r.In(a.Worktree).Exec("", "sh", "-ec", c.script), rig.Result{})
			r.Says(r.Fails(c.named, "kw", "shop", "--clean").Err, a.Name, "--force")
			r.Is("alive, worktrees", fmt.Sprint(running.Alive(), r.Worktrees()), "true 3")

			saved := r.JSON[grid.Killed]("kw", "shop", "--clean", "--force").Saved
			r.Is("saved", len(saved), 1)
			r.Says(saved[0].Ref, "refs/amux/saved/")
			r.Is("the saved work", r.Git("show", saved[0].Ref+c.saved), "work")
			r.Is("alive, worktrees", fmt.Sprint(running.Alive(), r.Worktrees()), "false 0")
		})
	}
}

func TestCleanPassesOverWhatIsSafe(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Commit(r.Dir, ".gitignore", "build\n")
	r.Git("worktree", "add", "--quiet", "../unmounted")
	r.Remove(filepath.Join(r.Root, "unmounted"))
	team := r.Spawn("spw", "shop", "-a", "cat:3")
	r.Commit(team[0].Worktree, "kept", "x")
	r.Write(filepath.Join(team[0].Worktree, "build/cache/out"), "x")
	r.Git("clone", "--quiet", r.NewRepo("fetched"), filepath.Join(team[0].Worktree, "build/fetched"))
	r.Write(filepath.Join(team[0].Worktree, "build/fetched/TODO.md"), "patched")
	r.Git("init", "--quiet", filepath.Join(team[0].Worktree, "build/empty"))
	r.Exec("", "chmod", "-R", "a-w", filepath.Join(team[0].Worktree, "build"))
	r.In(team[1].Worktree).Git("clone", "--quiet", r.NewRepo("library"))
	r.Remove(team[2].Worktree)

	r.Amux("kw", "shop", "--clean")
	r.Is("branches, the user's worktree, amux's directory", fmt.Sprint(len(r.Branches()), r.Worktrees(), r.Exists(filepath.Join(r.State, "worktrees/shop"))), "4 1 false")
	r.Is("the commit", r.Git("show", team[0].Branch+":kept"), "x")
}

func TestCleanNeverRemovesANestedRepositorysWork(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Spawn("spw", "shop", "-a", "cat")[0]
	running, nested := r.PaneProcess(a.Pane), filepath.Join(a.Worktree, "library")
	r.Git("clone", "--quiet", r.NewRepo("library"), nested)
	r.Commit(nested, "unpushed", "x")
	r.Fails("nested repository library", "kw", "shop", "--clean", "--force")
	r.In(a.Worktree).Git("add", "library")
	r.Commit(a.Worktree, "link", "x")
	r.Fails("nested repository library", "kw", "shop", "--clean", "--force")
	r.Is("alive", running.Alive(), true)

	r.In(nested).Git("push", "--quiet", "origin", "HEAD:pushed")
	r.Amux("kw", "shop", "--clean")
	r.Is("worktrees", r.Worktrees(), 0)
}

func TestCleanSeesWorkWrittenAtTheLastMoment(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Spawn("spw", "shop", "-a", `trap 'echo x > last; exit' TERM; echo > "$BOT_LOG/ready"; read line`)[0]
	r.AwaitFile(filepath.Join(r.Root, "ready"))
	r.Fails("uncommitted last", "kw", "shop", "--clean")
	r.Is("the file", r.Read(filepath.Join(a.Worktree, "last")), "x\n")
}

func TestCleanReachesTasksKilledEarlier(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Spawn("spw", "shop", "-a", "cat")
	docs := r.Spawn("spg", "shop", "docs", "-a", "cat")[0]
	r.Amux("kg", "shop", "task0")
	r.Is("panes, worktrees", fmt.Sprint(r.Tmux("list-panes", "-a", "-F", "#D "), r.Worktrees()), docs.Pane+" 4")
	r.Amux("kw", "shop")
	r.Amux("kg", "shop", "task0", "--clean")
	r.Is("worktrees", r.Worktrees(), 2)
	r.Write(filepath.Join(docs.Worktree, "draft"), "x")
	r.Fails("draft", "kw", "shop", "--clean")
	r.Amux("kw", "shop", "--clean", "--force")
	r.Is("worktrees", r.Worktrees(), 0)
	r.Fails("not found", "kw", "shop", "--clean")
}

func TestKwFromItsOwnPane(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team := r.Spawn("spw", "shop", "-a", "sh", "-a", rig.Sleeper)
	other := r.PaneProcess(team[1].Pane)
	r.Tmux("send-keys", "-t", team[0].Pane, "amux kw shop --clean", "Enter")
	r.Eventually("the worktrees are gone", func() bool { return !r.Exists(filepath.Join(r.State, "worktrees/shop")) })
	r.Is("alive, agents, worktrees", fmt.Sprint(other.Alive(), r.Listed(), r.Worktrees()), "false [] 0")
}

func TestKwThenSpwAtOnce(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	for range 6 {
		r.Amux("send", r.Spawn("spw", "shop", "-a", "bot")[0].Name, "hello")
		r.Amux("kw", "shop")
	}
	r.Amux("kw", "shop", "--clean")
	r.Is("branches, worktrees", fmt.Sprint(len(r.Branches()), r.Worktrees()), "12 0")
}
