package e2e

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"amux/agents"
	"amux/e2e/rig"
)

const awkwardConfig = "set -g base-index 1\nset -g pane-base-index 1\n"

func TestT1UsersTmuxConfigHasNoEffect(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	for _, file := range []string{".tmux.conf", ".config/tmux/tmux.conf"} {
		r.Write(filepath.Join(r.Home, file), awkwardConfig+"set -g destroy-unattached on\nnot a { command\n")
	}
	a := r.Spawn("spw", "shop", "-a", "bot")[0]
	r.Amux("send", a.Name, "hello")
	r.Is("settings", r.Format(a.Pane, "#I #P #{mouse} #{history_limit}"), "0 0 1 50000")
}

func TestUsersAmuxTmuxConfigComesLast(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ config, want string }{
		"valid":   {awkwardConfig + "set -g mouse off\nset -g pane-border-status off\n", "2 2 0"},
		"broken":  {"not a { command\n", "1 1 1"},
		"awkward": {"set -g destroy-unattached on\nset -s exit-unattached on\nset -g remain-on-exit off\nset -g synchronize-panes on\n", "1 1 1"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t)
			r.Write(filepath.Join(r.Home, ".config/amux/tmux.conf"), c.config)
			r.Spawn("spw", "shop", "-a", "cat")
			a := r.Spawn("spg", "shop", "more", "-a", "bot:2")[1]
			r.Amux("send", a.Name, "hello")
			r.Is("settings", r.Format(a.Pane, "#I #P #{mouse}"), c.want)
		})
	}
}

func TestAMistakeInTheTmuxConfigIsReportedAndStopsNothing(t *testing.T) {
	t.Parallel()
	for _, first := range [][]string{{"spw", "shop", "-a", "cat"}, {"board", "--auto"}} {
		for config, want := range map[string]string{"\nbogus\n": "tmux.conf:2: unknown command: bogus", "set -g bogus on\n": "invalid option: bogus"} {
			r := gatedBoard(t)
			r.Write(filepath.Join(r.Home, ".config/amux/tmux.conf"), config)
			res := r.Try(first...)
			r.Want(res, 0)
			if first[0] != "spw" || r.Format("%0", "#{pane_mode}") != "view-mode" { // where tmux 3.3 puts it, given a pane
				r.Says(res.Err, want)
			}
		}
	}
}

func TestT2NamesMatchExactly(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Spawn("spw", "api-two", "-a", "cat")[0]
	for _, args := range [][]string{{"kw", "api"}, {"kg", "api", "task0"}, {"kg", "api-two", "task"}, {"lsg", "api"}, {"attach", "api"}, {"integrate", "api", "task0"}} {
		r.Fails("not found", args...)
	}
	r.Spawn("spw", "api", "-a", "cat")
	r.Amux("kw", "api")
	r.Is("panes", r.Tmux("list-panes", "-a", "-F", "#S #{@amux_name} #{pane_dead}"), "api-two "+a.Name+" 0")
}

func TestT3NamesWorkOrAreRefused(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	for _, name := range []string{"api.v2", "a:b", "a b", "../x", "-x", "é", "#{pid}", strings.Repeat("n", 65)} {
		r.Fails("cannot name a workspace", "spw", "-a", "cat", "--", name)
		r.Fails("cannot name a task", "spw", "shop", "-a", "cat", "--task="+name)
	}
	r.Bare()
	for _, name := range []string{"1", "0", "HEAD", "_integration"} {
		a := r.Spawn("spw", name, "-t", name, "-a", "cat")[0]
		r.Is("place", r.Format(a.Pane, "#S/#W"), name+"/"+name)
		r.Whole(a)
	}
}

func TestT3EveryPathWorks(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	const odd = `a b#{pid}#(x) 'q" $HOME \ é*?%41;`
	r = r.In(r.NewRepo(odd)).With("XDG_STATE_HOME=" + filepath.Join(r.Root, "state "+odd))
	a := r.Spawn("spw", "shop", "-a", "bot")[0]
	r.Amux("send", a.Name, "hello")
	r.Commit(a.Worktree, odd, "x")
	r.Amux("integrate", "shop", "task0")
	r.Amux("kw", "shop", "--clean")
	r.Is("merged", r.Git("show", "amux/shop/task0/integration:"+odd), "x")
	r.Is("worktrees", r.Worktrees(), 0)
}

func TestT4AttachNestsAndSwitches(t *testing.T) {
	t.Parallel()
	for name, argv := range map[string][]string{
		"plain":  {"amux", "attach", "one"},
		"nested": {"tmux", "-L", "outer", "-f", "/dev/null", "new-session", "amux attach one"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t)
			shell := r.Spawn("spw", "one", "-a", "sh")[0]
			r.Spawn("spw", "two", "-a", "cat")
			r.Spawn("spg", "two", "docs", "-a", "cat")
			client := r.Command(argv[0], argv[1:]...)
			terminal, err := pty.StartWithSize(client, &pty.Winsize{Rows: 24, Cols: 80})
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = client.Process.Kill(); _ = terminal.Close(); _ = client.Wait() }()
			go func() { _, _ = io.Copy(io.Discard, terminal) }()
			shows := func(want string) {
				r.Eventually("the only client shows "+want, func() bool { return r.Tmux("list-clients", "-F", "#S/#W") == want })
			}
			shows("one/task0")
			r.Tmux("send-keys", "-t", shell.Pane, "amux attach two docs", "Enter")
			shows("two/docs")

			// A grid too big for the terminal still opens.
			r.Is("agents", len(r.Spawn("spg", "two", "big", "-a", "cat:12", "-c", "1")), 12)
			shows("two/docs")
		})
	}
}

func TestT5NoLocaleAndAnOddShell(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	fish := filepath.Join(r.Root, "fish")
	r.Write(fish, "#!/bin/sh\nexit 1\n")
	r = r.With("LANG=", "TERM=", "SHELL="+fish)
	a := r.Spawn("spw", "shop", "-a", "WORD=é bot")[0]
	r.Amux("send", a.Name, "日本語")
	r.Says(r.Prompts(a.Name)[0], "日本語")
	r.Is("option", r.Format(a.Pane, "#{@amux_agent}"), "WORD=é bot")
}

func TestT6EachSpawnHasItsOwnEnvironment(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	const dump = `env > "$BOT_LOG/tmp$$"; mv "$BOT_LOG/tmp$$" "$BOT_LOG/env-$AMUX_WORKSPACE"; cat`
	a := r.With("FOO=old", "ONLY_A=1", "CLAUDECODE=1", "GIT_INDEX_FILE=/nowhere").Spawn("spw", "a", "-a", dump)[0]
	b := r.With("FOO=new", "AMUX_NAME="+a.Name, agents.IDVariable+"="+a.ID).Spawn("spw", "b", "-a", dump)[0]
	envA, envB := "\n"+r.AwaitFile(filepath.Join(r.Root, "env-a")), "\n"+r.AwaitFile(filepath.Join(r.Root, "env-b"))
	r.Says(envA, "\nFOO=old\n", "\nONLY_A=1\n")
	r.Says(envB, "\nFOO=new\n", "\nAMUX_NAME="+b.Name+"\n", "\nTMUX_PANE="+b.Pane+"\n")
	for _, c := range [][2]string{{envA + envB, "CLAUDECODE"}, {envA, "GIT_INDEX_FILE"}, {envB, "ONLY_A"}, {envB, a.Name}, {envB, a.ID}} {
		r.Is(c[1]+" is inherited", strings.Contains(c[0], c[1]), false)
	}
}

func TestT7LongCommandAndEnvironment(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	word, value := strings.Repeat("#{w}; $x\"", 4500), strings.Repeat("v é\n'", 5000)
	a := r.With("BIG="+value).Spawn("spw", "shop", "-a", `printf '%s%s\n' '`+word+`' "$BIG" > tmp && mv tmp out`)[0]
	r.Is("both are whole", r.AwaitFile(filepath.Join(a.Worktree, "out")) == word+value+"\n", true)
}

func TestT8SixteenEvenPanes(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team := r.Spawn("spw", "shop", "-r", "4", "-c", "4", "-a", "stty size > size; cat")
	r.Is("agents", len(team), 16)
	for i, a := range team {
		r.Is("label", a.Label, fmt.Sprintf("r%dc%d", i/4, i%4))
		r.Is("place", r.Format(a.Pane, "#{pane_left},#{pane_top} #{pane_width}x#{pane_height}"), fmt.Sprintf("%d,%d 100x30", i%4*101, i/4*31+1))
		var rows, cols int
		if _, err := fmt.Sscan(r.AwaitFile(filepath.Join(a.Worktree, "size")), &rows, &cols); err != nil || rows < 10 || cols < 40 {
			t.Errorf("%s started at %dx%d: %v", a.Label, cols, rows, err)
		}
	}
}

// A library can do this as it is loaded, to learn the terminal's colours.
func TestACommandOnATerminalAsksTheUsersTmuxNothing(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Write(r.Root+"/spy/tmux", "#!/bin/sh\ntouch "+r.Root+"/called\n")
	r.Write(r.Root+"/run", "#!/bin/sh\nexport PATH="+r.Root+"/spy:$PATH TMUX="+r.Root+"/theirs,1,0\nexec amux version\n")
	r.Terminal(80, 24, r.Root+"/run").Shows("[exit 0]")
	r.Is("tmux was called", r.Exists(r.Root+"/called"), false)
}
