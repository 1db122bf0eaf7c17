package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"amux/agents"
	"amux/e2e/rig"
	"amux/events"
)

func TestSpawnMarksPanesAndMakesWorktrees(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	checkouts := filepath.Join(r.Root, "checkouts")
	r.Hook("post-checkout", "pwd -P >> "+checkouts)
	team := r.Spawn("spw", "shop", "-t", "cart", "-a", "bot:3", "-a", "bot -bare", "-r", "2")
	r.Whole(team...)
	for i, want := range []string{"bot r0c0", "bot r0c1", "bot r1c0", "bot -bare r1c1"} {
		a := team[i]
		r.Eventually("the pane shows "+want, func() bool {
			return r.Format(a.Pane, "#{@amux_agent} #{@amux_label} #{@amux_name} #{@amux_state}") == want+" "+a.Name+" idle"
		})
		r.Says(r.Format(a.Pane, "#{E:pane-border-format}"), a.Name, "idle")
		r.Is("branch", a.Branch, "amux/shop/cart/"+a.Name)
		r.Is("worktree", a.Worktree, filepath.Join(r.State, "worktrees/shop/cart", a.Name))
		r.Is("place", r.Format(a.Pane, "#S #W #{pane_current_path}"), "shop cart "+a.Worktree)
		r.Is("post-checkout runs", strings.Count(r.Read(checkouts), a.Worktree+"\n"), 1)
	}
}

func TestAgentJSONHasItsFields(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	for _, args := range [][]string{{"spw", "shop", "-a", "cat"}, {"spg", "shop", "more", "-a", "cat"}, {"lsw"}, {"lsg", "shop"}, {"event", "state"}} {
		got := r.JSON[[]map[string]json.RawMessage](args...)[0]
		for field := range strings.FieldsSeq("name pane label workspace task agent model effort state detail branch worktree runtime last_event") {
			if !strings.HasPrefix(string(got[field]), `"`) {
				t.Errorf("%v prints %s as %s", args, field, got[field])
			}
		}
	}
}

func TestDeadPaneKeepsOutputAndStatus(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team := r.Spawn("spw", "shop", "-a", "echo last words; read enter; exit 7", "-a", "no-such-program")
	// tmux can drop what is printed in the instant of an exit.
	r.Eventually("it has spoken", func() bool { return strings.Contains(r.Screen(team[0].Pane), "last words") })
	r.Tmux("send-keys", "-t", team[0].Pane, "Enter")
	r.Is("detail", r.Reach(team[0].Name, agents.Dead).Detail, "exit status 7")
	r.Is("detail", r.Reach(team[1].Name, agents.Dead).Detail, "exit status 127")
	r.Eventually("the pane shows both", func() bool {
		screen := r.Screen(team[0].Pane)
		return strings.Contains(screen, "last words") && strings.Contains(screen, "status 7")
	})
	r.Says(r.Amux("peek", team[0].Name, "-n", "2"), "last words", "status 7")
}

// tmux reaps every child that has ended whenever one does, without reading their last output.
func TestPanesThatFailTogetherEachSayWhy(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	configure(r, `setup = 'echo no such package; false'`)
	for _, a := range r.Spawn("spw", "shop", "-a", "cat:12") {
		r.Eventually(a.Name+"'s pane is dead", func() bool { return r.Format(a.Pane, "#{pane_dead}") == "1" })
		r.Says(r.Screen(a.Pane), "no such package", "amux restore")
	}
}

func TestSpawnNamesTheRealMistake(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Fails("cannot name a workspace", "spw", "a b", "-a", "claude@")
	r.Fails("not a directory", "spw", "shop", "-a", "claude@", "-p", "nowhere")
	res := r.Try("spw", "shop", "-a", "clade:2", "-a", "exec cat", "-a", "while :; do cat; done")
	r.Want(res, 0, "clade is not a provider")
	r.Is("notices", strings.Count(res.Err, "\n"), 1)
	r.Says(r.Amux("integrate", "shop", "task0", "--agent", "r0c1"), r.Listed()[1].Name)
}

func TestBadSpawnsCreateNothing(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	for _, c := range [][]string{
		{"model is empty", "-a", "cat", "-a", "claude@"}, {"count must be", "-a", "cat:0"}, {"divisor", "-a", "cat:3", "-r", "2"},
		{"not a directory", "-a", "cat", "-p", "nowhere"}, {"not a directory", "-a", "cat", "-p", "TODO.md"}, {"access level", "-a", "cat", "--access", "all"},
	} {
		r.Fails(c[0], append([]string{"spw", "shop"}, c[1:]...)...)
	}
	r.Bare()
}

func TestAgentsShareADirectoryWithoutACommit(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Git("init", "--quiet", "../unborn")
	for name, notice := range map[string]string{"plain": "not in a git repository", "unborn": "no commit yet"} {
		dir := filepath.Join(r.Root, name)
		r.Write(filepath.Join(dir, "run.sh"), "#!/bin/sh\npwd -P > where; exec cat\n")
		r.Says(r.Try("spw", name, "-p", dir, "-a", "./run.sh").Err, notice, "share the directory")
		r.Is("directory", r.AwaitFile(filepath.Join(dir, "where")), dir+"\n")
		r.Fails("no branches", "integrate", name, "task0")
		r.Amux("kw", name, "--clean")
		r.Is("the directory is kept", r.Exists(filepath.Join(dir, "run.sh")), true)
	}
}

func TestUntrackedScriptRunsInTheWorktree(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Write(filepath.Join(r.Dir, "run.sh"), "#!/bin/sh\necho $1 > out\n")
	a := r.Spawn("spw", "shop", "-a", "./run.sh localhost:8080")[0]
	r.Is("argument", r.AwaitFile(filepath.Join(a.Worktree, "out")), "localhost:8080\n")
}

func TestSpgRules(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Fails("amux spw shop", "spg", "shop", "docs", "-a", "cat")
	first := r.Spawn("spw", "shop", "-a", "cat")[0]
	r.Fails("amux spg shop", "spw", "shop", "-a", "cat")
	r.Fails("is running", "spg", "shop", "task0", "-a", "cat")
	other := r.NewRepo("other")
	r.Fails("amux spw", "spg", "shop", "docs", "-a", "cat", "-p", other)

	r.Commit(first.Worktree, "mine", "x")
	docs := r.In(other).Spawn("spg", "shop", "docs", "-a", "cat")[0]
	r.Is("docs starts from the workspace's directory", r.Git("rev-parse", docs.Branch), r.Git("rev-parse", "main"))
	sub := r.Spawn("spg", "shop", "sub", "-a", "cat", "-p", first.Worktree)[0]
	r.Is("sub starts from -p", r.Git("rev-parse", sub.Branch), r.Git("rev-parse", first.Branch))
	r.Is("windows", r.Tmux("list-windows", "-a", "-F", "#S/#W"), "shop/task0\nshop/docs\nshop/sub")
}

func TestG2FailedCheckoutIsUndone(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	ran := filepath.Join(r.Root, "ran")
	spw := []string{"spw", "shop", "-a", "touch " + ran + ":3"}
	r.Commit(r.Dir, "big", strings.Repeat("x", 3<<20))
	r.Commit(r.Dir, ".gitattributes", "TODO.md filter=big\n")

	r.Says(r.Limited(2048, spw...).Err, "file size limit", "undone")
	r.Bare()
	r.Git("config", "filter.big.smudge", "missing-lfs")
	r.Git("config", "filter.big.required", "true")
	r.Says(r.Fails("missing-lfs", spw...).Err, "undone")
	r.Git("config", "--remove-section", "filter.big")
	r.Bare()
	r.Is("an agent ran", r.Exists(ran), false)
	r.Whole(r.Spawn(spw...)...)
}

func TestG3SimultaneousSpg(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Git("config", "branch.autoSetupMerge", "always")
	config := r.Read(filepath.Join(r.Dir, ".git/config"))
	r.Spawn("spw", "shop", "-a", "cat")
	var all sync.WaitGroup
	for i := range 8 {
		all.Go(func() {
			if res := r.Try("spg", "shop", fmt.Sprint("t", i), "-a", "cat:2"); res.Code != 0 {
				t.Error(res.Err)
			}
		})
	}
	all.Wait()
	team := r.Listed()
	r.Is("agents, branches", fmt.Sprint(len(team), len(r.Branches())), "17 26")
	r.Whole(team...)
	for _, a := range team {
		r.Is("pane", r.Format(a.Pane, "#W #{@amux_name} #{pane_dead}"), a.Task+" "+a.Name+" 0")
	}
	r.Is("git config", r.Read(filepath.Join(r.Dir, ".git/config")), config)
}

func TestG9NameUsedAgainStartsAfresh(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Spawn("spw", "shop", "-a", "cat")
	old := r.Spawn("spg", "shop", "fix", "-a", "cat")[0]
	for i, kg := range [][]string{{"kg", "shop", "fix"}, {"kg", "shop", "fix", "--clean"}, {"kg", "shop", "fix"}} {
		r.Commit(old.Worktree, "old", fmt.Sprint(i))
		r.Amux("integrate", "shop", "fix")
		merged := r.Git("rev-parse", "amux/shop/fix/integration")
		r.Amux(kg...)
		r.Commit(r.Dir, "moved", fmt.Sprint(i))

		aside := fmt.Sprint("amux/shop/fix/integration-", i+1)
		r.Says(r.Try("spg", "shop", "fix", "-a", "cat").Err, "afresh", aside)
		r.Is("the earlier work", r.Git("rev-parse", aside), merged)
		old = r.Listed()[1]
		r.Is("start", r.Git("rev-parse", old.Branch, "amux/shop/fix/integration"), r.Git("rev-parse", "main", "main"))
		r.Is("worktree", old.Worktree, filepath.Join(r.State, "worktrees/shop/fix", old.Name))
	}
	r.Amux("kw", "shop", "--clean")
	r.Is("worktrees", r.Worktrees(), 0)
}

func TestS8NewPaneInheritsNothing(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	old := r.Spawn("spw", "old", "-a", "bot")[0]
	r.Reach(old.Name, agents.Idle)
	r.Amux("event", "emit", "notify", "--pane", old.Pane, "--detail", "old question")
	r.Amux("send", "--no-wait", old.Name, "for the old one")
	elsewhere := r.Spawn("-L", "second", "spw", "old", "-a", "bot")[0]
	r.CrashServer()
	again := r.Spawn("spw", "new", "-a", "bot")[0]

	for socket, a := range map[string]events.Agent{"second": elsewhere, "amux-root": again} {
		r.Is("pane", a.Pane, old.Pane)
		r.Amux("-L", socket, "send", a.Pane, "hello")
		prompts := r.Prompts(a.Name)
		if a.Name == old.Name || len(prompts) != 1 || !strings.HasSuffix(prompts[0], "hello") {
			t.Errorf("%s took %q", a.Name, prompts)
		}
	}
	r.Is("the old agent", r.Agent(old.Name).State, agents.Dead)
}

func TestTwoSocketsKeepTheSameNamesApart(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	mine := r.Spawn("spw", "shop", "-a", "cat")[0]
	theirs := r.Spawn("-L", "second", "spw", "shop", "-a", "cat")[0]
	r.Commit(theirs.Worktree, "theirs", "x")
	r.Amux("-L", "second", "integrate", "shop", "task0")
	r.Is("the first socket's branch", r.Git("rev-parse", "amux/shop/task0/integration"), r.Git("rev-parse", "main"))
	r.Amux("-L", "second", "kw", "shop", "--clean")
	r.Is("worktrees", r.Worktrees(), 2)
	r.Whole(mine)
}

func TestTwoRepositoriesKeepTheSameNamesApart(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	first := r.Spawn("spw", "shop", "-a", "cat")[0]
	r.Commit(first.Worktree, "first", "x")
	r.Amux("kw", "shop")

	// The second finds the path in use, and the third finds it free.
	for _, name := range []string{"second", "third"} {
		other := r.In(r.NewRepo(name))
		a := other.Spawn("-L", name, "spw", "shop", "-a", "cat")[0]
		r.Is("branch", a.Branch, "amux/shop/task0/"+a.Name)
		r.Is("same directory", filepath.Dir(a.Worktree) == filepath.Dir(first.Worktree), name == "third")
		r.Amux("integrate", "shop", "task0")
		r.Amux("kw", "shop", "--clean")
		r.Is("merged", r.Git("show", "amux/shop/task0/integration:first"), "x")
		other.Amux("-L", name, "integrate", "shop", "task0")
		r.Is("worktrees", fmt.Sprint(r.Worktrees(), other.Worktrees()), "0 2")
		other.Whole(a)
	}
}

func TestALargeEnvironmentReachesItsAgentAndNoOtherPane(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Spawn("spw", "first", "-a", "cat") // the server keeps the environment that starts it
	big := strings.Repeat("x", 100_000)
	out := filepath.Join(r.Root, "env")
	r.With("ONE="+big, "TWO="+big).Spawn("spw", "shop", "-a", "env >"+out+".part; mv "+out+".part "+out+"; cat")
	env := r.AwaitFile(out)
	r.Is("both are whole", strings.Contains(env, "ONE="+big+"\n") && strings.Contains(env, "TWO="+big+"\n"), true)
	for where, text := range map[string]string{"agent": env, "session": r.Tmux("show-environment", "-t", "=shop"), "server": r.Tmux("show-environment", "-g")} {
		r.Is("the packed form in the "+where, strings.Contains(text, "AMUX_PACKED"), false)
	}
}
