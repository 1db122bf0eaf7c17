package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"amux/e2e/rig"
	"amux/ops"
)

func TestSyncSparesUncommittedWork(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Commit(r.Dir, ".gitignore", "secret\n")
	team := r.Team("bot:2")
	a, b := team[0], team[1]
	r.Says(r.Amux("sync", b.Name), "up to date")
	r.Write(filepath.Join(a.Worktree, "secret"), "")
	r.In(a.Worktree).Git("add", "--force", "secret")
	r.Commit(a.Worktree, "new", "theirs\n")
	r.Amux("integrate", "shop", "task0")
	for _, file := range []string{"TODO.md", "new", "secret"} { // edited, untracked, ignored
		r.Write(filepath.Join(b.Worktree, file), "mine")
		r.Fails(file, "sync", b.Name)
		r.Is(file, r.Read(filepath.Join(b.Worktree, file)), "mine")
		r.Remove(filepath.Join(b.Worktree, file))
		r.In(b.Worktree).Git("checkout", "--quiet", ".")
	}
	r.Write(filepath.Join(b.Worktree, "draft"), "mine")
	r.Says(r.Amux("sync", b.Name), "brought 2 commits")
	r.Is("files", r.Read(filepath.Join(b.Worktree, "new"))+r.Read(filepath.Join(b.Worktree, "draft")), "theirs\nmine")

	r.Commit(a.Worktree, "TODO.md", "one\n")
	r.Amux("integrate", "shop", "task0")
	r.Commit(b.Worktree, "TODO.md", "two\n")
	first, _ := r.Background("sync", b.Name)
	second, _ := r.Background("sync", b.Name)
	r.Says(first.Wait().Err+second.Wait().Err, "conflict in TODO.md", b.Worktree)
	r.Says(r.Read(filepath.Join(b.Worktree, "TODO.md")), "<<<<<<<", "one", "two")
	r.Hears(b, "conflict in TODO.md")
	r.Is("messages", len(r.Messages()), 1)
}

func TestSyncBaseGoesThroughTheQueue(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	configure(r, `check = 'test ! -e bad'`)
	team, dir := committedTeam(r, 1)
	sync := []string{"sync", "--base", "shop", "task0"}
	r.Says(r.Amux(sync...), "no new commits")
	r.Amux("integrate", "shop", "task0")
	r.Commit(r.Dir, "bad", "")
	r.Want(r.Try(sync...), 1, "the check fails")
	r.Git("mv", "bad", "upstream")
	r.Git("commit", "--quiet", "-m", "Mend it")
	r.Says(r.Amux(sync...), "merged main: 2 commits")
	r.Is("landed", landed(r, "upstream"), true)

	r.Commit(r.Dir, team[0].Name, "main's\n")
	r.Want(r.Try(sync...), 1, "conflict in "+team[0].Name, "git merge main")
	r.Is("the queue", mergeStatuses(queueHistory(r)), "merged check-failed merged conflict")
	r.Commit(r.Dir, "later", "")
	r.In(dir).Git("merge", "--quiet", "--no-edit", "-Xours", "main")
	r.Amux(sync...)
	r.Says(r.Amux("diff", "shop", "task0", "--stat"), team[0].Name, "1 file changed")
}

func TestConflictsAreForecastWhenABranchMoves(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	trace := filepath.Join(r.Root, "trace")
	team := r.With("GIT_TRACE="+trace).Spawn("spw", "shop", "-a", "cat:3")
	a, b, c := team[0], team[1], team[2]
	shows := func(want ...string) {
		t.Helper()
		r.Eventually(fmt.Sprint("lsw shows ", want), func() bool {
			return slices.EqualFunc(r.JSON[[]ops.Row]("lsw"), want, func(row ops.Row, s string) bool {
				return fmt.Sprintf("%d %s %v", row.Ahead, row.Merge, row.Conflicts) == s
			})
		})
	}
	clash := func(with string) string { return "[would conflict with " + with + " in TODO.md]" }
	r.Commit(a.Worktree, "TODO.md", "one\n")
	r.Commit(b.Worktree, "TODO.md", "two\n")
	r.Write(filepath.Join(c.Worktree, "TODO.md"), "uncommitted\n")
	shows("1  "+clash(b.Name), "1  "+clash(a.Name), "0  []")

	traced := r.With("GIT_TRACE=" + trace + "-reads")
	r.Says(traced.Amux("ctx", "--pane", a.Name), "your branch would conflict with "+b.Name+" in TODO.md")
	traced.Amux("lsw")
	r.Is("gits while no branch has moved: ctx's listing", strings.Count(r.Read(trace+"-reads"), "built-in: git"), 1)
	r.Commit(c.Worktree, "apart", "")
	shows("1  "+clash(b.Name), "1  "+clash(a.Name), "1  []")
	r.Is("trial merges", strings.Count(r.Read(trace), "git merge-tree"), 1)

	r.Amux("integrate", "shop", "task0", "--agent", a.Name)
	r.Says(r.Amux("ctx", "--pane", c.Name), "[merged]", b.Name+" would conflict with integration in TODO.md")
	r.Try("integrate", "shop", "task0", "--agent", b.Name)
	shows("0 merged []", "1 conflict "+clash("integration"), "1  []")
	r.In(b.Worktree).Git("merge", "--quiet", "--no-edit", "-Xours", integration)
	shows("0 merged []", "2  []", "1  []")
}

func TestDiffShowsTheWork(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team, _ := committedTeam(r, 2)
	r.Amux("integrate", "shop", "task0", "--agent", team[0].Name)
	r.Commit(r.Dir, "later", "main has moved\n")
	res := r.Try("diff", "shop", "task0")
	r.Is("diff", res.Out, r.Git("diff", "main..."+integration)+"\n")
	r.Says(res.Err, "not integrated", team[1].Name)
	r.Is("stat", r.Amux("diff", "shop", "task0", "--agent", team[1].Name, "--stat"), r.Git("diff", "--stat", "main..."+team[1].Branch))
	r.Says(r.JSON[ops.DiffResult]("diff", "shop", "task0").Diff, "+work")

	paged := filepath.Join(r.Root, "paged")
	r.Git("config", "core.pager", "cat > "+paged)
	r.Tmux("new-window", "-d", "env HOME="+r.Home+" "+filepath.Join(rig.Bin, "amux")+" diff shop task0")
	r.Eventually("the pager has the diff", func() bool { return strings.Contains(r.Read(paged), "work") })
}

func TestPrPushesAndDescribes(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	remote, said := filepath.Join(r.Root, "remote.git"), filepath.Join(r.Root, "said")
	r.Git("init", "--quiet", "--bare", remote)
	r.Git("remote", "add", "forge", remote)
	r.Git("push", "--quiet", "-u", "forge", "main:trunk")
	r.Write(filepath.Join(r.Root, "tools/gh"), fmt.Sprintf(`#!/bin/sh
if [ -e %s ]; then printf 'a pull request already exists:\nhttps://forge.test/1\n' >&2; exit 1; fi
{ echo "$*"; cat; } > %[1]s; echo https://forge.test/1
`, said))
	r = r.With("PATH=" + r.Root + "/tools:" + rig.Bin + ":" + os.Getenv("PATH"))
	team, _ := committedTeam(r, 1)
	a := team[0]
	r.Fails("no commits to publish", "pr", "shop", "task0")
	r.Amux("note", "--pane", a.Name, "--kind", "decision", "Prices are cents; fixes #7")
	r.Amux("note", "--pane", a.Name, "--scope", "agent", "private")
	r.Amux("note", "--pane", r.Spawn("spg", "shop", "other", "-a", "cat")[0].Name, "--scope", "workspace", "private")
	config, main := r.Read(filepath.Join(r.Dir, ".git/config")), r.Git("rev-parse", "main")
	for i := range 2 {
		r.Commit(a.Worktree, "more", fmt.Sprint(i))
		r.Amux("integrate", "shop", "task0")
		r.Is("output", r.Amux("pr", "shop", "task0"), "https://forge.test/1")
		r.Is("the remote", r.In(remote).Git("rev-parse", integration, "trunk"), r.Git("rev-parse", integration, main))
	}
	r.Says(r.Read(said), "pr create --head "+integration, "--base trunk", "## Decisions\n\n- Prices are cents", "merged "+a.Name)
	r.Is("a note of others, or a live reference", strings.Contains(r.Read(said), "private") || strings.Contains(r.Read(said), "#7"), false)
	r.Is("git's config", r.Read(filepath.Join(r.Dir, ".git/config")), config)
}
