package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"amux/agents"
	"amux/e2e/rig"
	"amux/events"
)

// configure writes the user's own config, which needs no trust.
func configure(r *rig.Rig, lines ...string) {
	r.Configure(strings.Join(lines, "\n") + "\n")
}

func TestBaseAndShared(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Git("branch", "release")
	r.Commit(r.Dir, "second", "")
	r.Git("tag", "v2")
	r.Commit(r.Dir, "third", "")
	r.Write(filepath.Join(r.Dir, "TODO.md"), "edited")
	r.Write(filepath.Join(r.Dir, "draft"), "")
	startsAt := func(task, want string, flags ...string) {
		t.Helper()
		a := r.Spawn(append([]string{"spg", "shop", task, "-a", "cat"}, flags...)...)[0]
		r.Is("start of "+task, r.Git("rev-parse", a.Branch, "amux/shop/"+task+"/integration"), r.Git("rev-parse", want, want))
		r.Whole(a)
	}
	r.Want(r.Try("spw", "shop", "-a", "cat"), 0, "left behind", "TODO.md", "draft")
	startsAt("head", "main")
	startsAt("flag", "release", "--base", "release")
	r.Write(filepath.Join(r.Dir, ".amux/config.toml"), `base_branch = "release"`)
	startsAt("config", "release")
	startsAt("both", "v2", "--base", "v2")
	r.Fails("a commit and not a branch", "sync", "--base", "shop", "both")

	before := fmt.Sprint(r.Branches(), r.Worktrees())
	r.Fails("names no commit", "spg", "shop", "bad", "-a", "cat", "--base", "nowhere")
	r.Fails("names no commit", "spg", "shop", "bad", "-a", "cat", "--base=--all")
	res := r.Try("spg", "shop", "here", "--shared", "-a", `pwd > "$BOT_LOG/where"; cat`)
	r.Is("exit code, notices", fmt.Sprint(res.Code, res.Err), "0")
	r.Is("directory", r.AwaitFile(filepath.Join(r.Root, "where")), r.Dir+"\n")
	r.Is("branches and worktrees", fmt.Sprint(r.Branches(), r.Worktrees()), before)
	r.Fails("has no branches", "integrate", "shop", "here")
	r.Amux("kg", "shop", "here", "--clean")
	r.Is("the user's edit", r.Read(filepath.Join(r.Dir, "TODO.md")), "edited")
}

func TestWorktreeincludeCopiesOnlyIgnoredFiles(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Commit(r.Dir, ".gitignore", ".env*\nkeys/\n*.log\n")
	r.Commit(r.Dir, ".worktreeinclude", "# secrets\n.env*\n!.env.prod\nkeys/\ndraft\nTODO.md\n")
	modes := map[string]os.FileMode{".env": 0o600, "web/.env é": 0o664, "keys/run": 0o750}
	for file, mode := range modes {
		r.Write(filepath.Join(r.Dir, file), file)
		if err := os.Chmod(filepath.Join(r.Dir, file), mode); err != nil {
			t.Fatal(err)
		}
	}
	for _, file := range []string{".env.prod", "build.log", "draft", "TODO.md"} {
		r.Write(filepath.Join(r.Dir, file), "stays here")
	}
	r.Want(r.Exec("", "sh", "-c", "chmod 700 keys && ln -s .env .env.link"), 0)

	a := r.Spawn("spw", "shop", "-a", "cat")[0]
	r.Whole(a)
	r.Is("copied", r.In(a.Worktree).Git("ls-files", "-z", "--others"), ".env\x00.env.link\x00keys/run\x00web/.env é\x00")
	modes["keys"], modes[".env.link"] = os.ModeDir|0o700, os.ModeSymlink
	for file, mode := range modes {
		info, err := os.Lstat(filepath.Join(a.Worktree, file))
		if err != nil || info.Mode() != mode && info.Mode().Type() != os.ModeSymlink || info.Mode().Type() != mode.Type() {
			t.Fatalf("%s: got %v, %v; want %v", file, info, err, mode)
		}
	}
	r.Commit(a.Worktree, "work", "")
	r.Amux("integrate", "shop", "task0", "--check", `test "$(cat .env)" = .env`)
}

func TestSetupHoldsUpOnlyItsOwnAgent(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	configure(r, `setup = '''echo installing $AMUX_NAME; g="$BOT_LOG/gate-$AMUX_NAME"; until [ -s $g ]; do sleep 0.05; done; echo >> $g.runs; . $g'''`)
	r = r.WithStandIns()
	team := r.Spawn("spw", "shop", "-a", "claude:3", "--prompt", "begin")
	slow, broken, quick := team[0], team[1], team[2]
	gate := func(a events.Agent) string { return filepath.Join(r.Root, "gate-"+a.Name) }
	prompted := func(a events.Agent) {
		t.Helper()
		r.Eventually(a.Name+" has its prompt", func() bool { return slices.Equal(r.Bodies(a), []string{"begin"}) })
	}
	r.Write(gate(quick), "true\n")
	r.Write(gate(broken), "echo no such package; exit 3\n")
	prompted(quick)
	r.Says(r.Reach(broken.Name, agents.Dead).Detail, "setup failed", "3")
	r.Eventually("the failure shows", func() bool { return strings.Contains(r.Screen(broken.Pane), "amux restore") })
	r.Says(r.Screen(broken.Pane), "no such package")
	r.Eventually("setup shows", func() bool { return strings.Contains(r.Screen(slow.Pane), "installing "+slow.Name) })
	r.Is("prompts before setup has passed", len(r.Prompts(slow.Name))+len(r.Prompts(broken.Name)), 0)

	r.Write(gate(slow), "true\n")
	prompted(slow)
	r.Write(gate(broken), "true\n")
	r.Crash(r.PaneProcess(quick.Pane))
	r.Reach(quick.Name, agents.Dead)
	r.Amux("restore", "shop", "task0")
	prompted(broken)
	r.Reach(quick.Name, agents.Idle)
	r.Is("runs of a setup that passed, and of one that failed first", r.Read(gate(quick)+".runs")+"|"+r.Read(gate(broken)+".runs"), "\n|\n\n")
}

func TestRepositoryCommandsNeedTrust(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	ran := filepath.Join(r.Root, "ran")
	r.Commit(r.Dir, ".amux/config.toml", fmt.Sprintf("setup = 'echo setup >> %s'\ncheck = 'echo check >> %[1]s'\ncleanup = 'echo cleanup >> %[1]s'\n", ran))
	r.Want(r.Try("spw", "shop", "-a", "bot"), 0, "setup", "amux config trust")
	a := r.Reach(r.Listed()[0].Name, agents.Idle)
	r.Commit(a.Worktree, "work", "")
	r.Fails("amux config trust", "integrate", "shop", "task0")
	r.Want(r.Try("kw", "shop", "--clean"), 0, "cleanup", "amux config trust")
	r.Is("run without trust", r.Read(ran), "")

	r.Amux("config", "trust")
	a = r.Team("bot")[0]
	r.Commit(a.Worktree, ".amux/config.toml", "check = 'false'\n") // an agent's copy counts for nothing
	r.Amux("integrate", "shop", "task0")
	r.Amux("kw", "shop", "--clean")
	r.Is("run in the agent's worktree and the check's", r.Read(ran), "setup\nsetup\ncheck\ncleanup\ncleanup\n")
	r.Is("worktrees", r.Worktrees(), 0)
}

func TestFailedCleanupKeepsTheWorktrees(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	configure(r, `cleanup = 'echo "$AMUX_PORT in $(pwd) from $AMUX_CHECKOUT"; exit 1'`)
	a := r.Spawn("spw", "shop", "-a", "cat")[0]
	r.Fails(fmt.Sprintf("%d in %s from %s", a.Port, a.Worktree, r.Dir), "kw", "shop", "--clean")
	r.Whole(a)
	r.Want(r.Try("kw", "shop", "--clean", "--force"), 0, "cleanup failed")
	r.Is("worktrees", r.Worktrees(), 0)
}

func TestPortsAreOwnAndStable(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	const agent = `echo $AMUX_PORT > "$BOT_LOG/port-$AMUX_NAME"; exec cat`
	file := func(a events.Agent) string { return filepath.Join(r.Root, "port-"+a.Name) }
	team := r.Spawn("spw", "shop", "-a", agent, "-a", agent)
	ports := []int{}
	for _, a := range slices.Concat(team, r.Spawn("spg", "shop", "more", "-a", agent), r.Spawn("-L", "other", "spw", "blog", "-a", agent)) {
		r.Is("AMUX_PORT", r.AwaitFile(file(a)), fmt.Sprintln(a.Port))
		if slices.ContainsFunc(ports, func(p int) bool { return max(p-a.Port, a.Port-p) < agents.PortsEach }) {
			t.Fatalf("%d overlaps one of %v", a.Port, ports)
		}
		ports = append(ports, a.Port)
	}
	r.CrashServer()
	r.Remove(file(team[1]))
	r.Amux("restore", "shop", "task0")
	r.Is("AMUX_PORT after a restore", r.AwaitFile(file(team[1])), fmt.Sprintln(team[1].Port))
}

func TestWorktreesAreMadeAsGitMakesThem(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Git("config", "filter.case.smudge", "tr a-z A-Z")
	r.Git("config", "filter.case.clean", "tr A-Z a-z")
	r.Commit(r.Dir, ".gitattributes", "*.up filter=case\n")
	r.Commit(r.Dir, ".gitignore", "/.hooks\n/hooked\n")
	r.Commit(r.Dir, "web/a.up", "quiet\n")
	linked := filepath.Join(r.Root, "linked")
	r.Git("worktree", "add", "--quiet", "-b", "topic", linked)
	r.Commit(linked, "topic", "")
	r.Git("config", "core.hooksPath", ".hooks") // ignored, as husky's is
	made := func(dir string) string {
		return r.In(dir).Git("rev-parse", "HEAD") + r.Read(dir+"/web/a.up") + r.Read(dir+"/hooked")
	}
	for i, from := range []string{r.Dir, linked} {
		r.Write(filepath.Join(from, ".hooks/post-checkout"), "#!/bin/sh\necho $0 $* $(cat web/a.up) > hooked\n")
		sub, plain := r.In(filepath.Join(from, "web")), filepath.Join(r.Root, fmt.Sprint("plain", i))
		sub.Git("worktree", "add", "--quiet", plain)
		r.Says(r.Read(plain+"/hooked"), "1 QUIET")
		r.Is("a worktree from "+from, made(sub.Spawn("spw", fmt.Sprint("w", i), "-a", "cat")[0].Worktree), made(plain))
	}
}

func TestTaskOutlivesTheDirectoryItWasStartedIn(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Commit(r.Dir, "web/page", "")
	linked := filepath.Join(r.Root, "linked")
	r.Git("worktree", "add", "--quiet", linked)
	team := r.In(linked+"/web").Spawn("spw", "shop", "-a", "cat:2")
	for _, a := range team {
		r.Commit(a.Worktree, "TODO.md", a.Name+"\n")
	}
	r.Want(r.Try("integrate", "shop", "task0", "--dry-run"), 1, "conflict in TODO.md")
	r.Git("worktree", "remove", linked)
	r.Git("init", "--quiet", r.Root) // another repository, further up
	r.Want(r.Try("integrate", "shop", "task0", "--dry-run"), 1, "conflict in TODO.md", "is gone")
	r.Amux("integrate", "shop", "task0", "--agent", team[0].Name, "--check", "true")
	r.Says(r.Amux("diff", "shop", "task0"), "+"+team[0].Name)
	r.Amux("kw", "shop", "--clean")
}

func TestAFirstPromptOutlastsALaunchThatFails(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	r.With("OPENCODE_CONFIG_CONTENT={").Try("spw", "shop", "-a", "opencode", "--prompt", "begin")
	r.Reach(r.Listed()[0].Name, agents.Dead)
	m := r.Messages()[0]
	r.Is("the prompt's status and route", fmt.Sprint(m.Status, m.Route), "pending")
}
