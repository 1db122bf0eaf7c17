//go:build bench

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/creack/pty"

	"amux/e2e/rig"
	"amux/events"
	"amux/ops"
)

// project is a repository, with an agent that reports when it runs in a whole checkout of it.
type project struct {
	*rig.Rig
	agent, arrivals string
	made            int // names are not used twice
	samples         int // the fewest that a row takes
}

func newProject(b *bench, files int) *project {
	r := rig.New(b.T)
	for i := range files - 2 {
		r.Write(filepath.Join(r.Dir, fmt.Sprintf("pkg%02d/file%d.go", i%50, i)), strings.Repeat(fmt.Sprintf("// a line of file %d\n", i), 100))
	}
	r.Write(filepath.Join(r.Dir, "zz-last"), "") // git writes files in order
	r.Git("add", "--all")
	r.Git("-c", "gc.auto=0", "commit", "--quiet", "-m", "Fill the project") // or it would race the gc below
	r.Git("gc", "--quiet")
	p := &project{Rig: r, agent: filepath.Join(r.Root, "agent"), arrivals: filepath.Join(r.Root, "arrivals"), samples: 7}
	if files > 10_000 {
		p.samples = 2 // each takes many seconds
	}
	r.Write(p.agent, "#!/bin/sh\n[ -e zz-last ] && echo >>"+p.arrivals+"\nexec cat\n")
	return p
}

func (p *project) newName() string {
	p.made++
	return "w" + strconv.Itoa(p.made)
}

// untilRunning times from the start of a launch until n agents run.
func (p *project) untilRunning(n int, launch func()) time.Duration {
	p.Write(p.arrivals, "")
	start := time.Now()
	launch()
	returned := time.Now()
	for len(p.Read(p.arrivals)) < n {
		if time.Sleep(500 * time.Microsecond); time.Since(returned) > rig.Patience {
			p.T.Fatal("not every agent came to run in a whole checkout")
		}
	}
	return time.Since(start)
}

func (p *project) spawn(n int) (team []events.Agent, took time.Duration) {
	took = p.untilRunning(n, func() { team = p.Spawn("spw", p.newName(), "-a", fmt.Sprint(p.agent, ":", n)) })
	return team, took
}

// addWorktree is git's own way, on a new branch that has the directory's name.
func (p *project) addWorktree() (dir string) {
	dir = filepath.Join(p.Root, p.newName())
	p.Git("worktree", "add", "--quiet", "-b", filepath.Base(dir), dir)
	return dir
}

func (p *project) addWorktrees(n int) (dirs []string) {
	for range n {
		dirs = append(dirs, p.addWorktree())
	}
	return dirs
}

func (p *project) removeWorktrees(dirs []string) {
	for _, dir := range dirs {
		p.Git("worktree", "remove", dir)
	}
}

// splitLoop starts n agents with tmux alone, on a server of its own, each in the directory that next gives.
func (p *project) splitLoop(n int, next func() string) time.Duration {
	server := []string{"-f", os.DevNull, "-L", p.newName()}
	tmux := func(args ...string) { command(p.Rig, "tmux", append(server, args...)...)() }
	defer tmux("kill-server")
	return p.untilRunning(n, func() {
		tmux("new-session", "-d", "-x", "400", "-y", "200", "-c", next(), p.agent)
		for range n - 1 {
			tmux("split-window", "-c", next(), p.agent, ";", "select-layout", "tiled")
		}
	})
}

func spawn(agents, files int) func(*bench) figure {
	return func(b *bench) figure {
		p := newProject(b, files)
		return compareAtLeast(p.samples, func() time.Duration {
			team, took := p.spawn(agents)
			p.Amux("kw", team[0].Workspace, "--clean")
			return took
		}, "add + split loop", func() time.Duration {
			var dirs []string
			defer func() { p.removeWorktrees(dirs) }()
			return p.splitLoop(agents, func() string { dirs = append(dirs, p.addWorktree()); return dirs[len(dirs)-1] })
		})
	}
}

func clean(files int) func(*bench) figure {
	return func(b *bench) figure {
		p := newProject(b, files)
		return compareAtLeast(p.samples, func() time.Duration {
			team, _ := p.spawn(4)
			return command(p.Rig, "amux", "kw", team[0].Workspace, "--clean")()
		}, "worktree remove", func() time.Duration {
			dirs := p.addWorktrees(4)
			return timed(func() { p.removeWorktrees(dirs) })
		})
	}
}

func integrate(files int) func(*bench) figure {
	return func(b *bench) figure {
		p := newProject(b, files)
		team, _ := p.spawn(4)
		dirs, onto := p.addWorktrees(4), p.In(p.addWorktree())
		return compareAtLeast(p.samples, func() time.Duration {
			for _, a := range team {
				p.Commit(a.Worktree, p.newName(), "work\n")
			}
			return command(p.Rig, "amux", "integrate", team[0].Workspace, team[0].Task)()
		}, "merge --no-ff", func() time.Duration {
			for _, dir := range dirs {
				p.Commit(dir, p.newName(), "work\n")
			}
			return timed(func() {
				for _, dir := range dirs {
					onto.Git("merge", "--quiet", "--no-ff", "--no-edit", filepath.Base(dir))
				}
			})
		})
	}
}

// checked lands eight good branches, through a check that takes 2 s.
func checked(b *bench) figure {
	p := newProject(b, 10)
	team, _ := p.spawn(8)
	commit := func() {
		for _, a := range team {
			p.Commit(a.Worktree, p.newName(), "work\n")
		}
	}
	args := []string{"integrate", team[0].Workspace, team[0].Task, "--check", "sleep 2"}
	return compareAtLeast(1, func() time.Duration {
		commit()
		return command(p.Rig, "amux", args...)()
	}, "one at a time", func() (took time.Duration) {
		commit()
		for _, a := range team {
			took += command(p.Rig, "amux", append(args, "--agent", a.Name)...)()
		}
		return took
	})
}

func restore(agents int) func(*bench) figure {
	return func(b *bench) figure {
		p := newProject(b, 10)
		team, _ := p.spawn(agents)
		return compare(func() time.Duration {
			server := p.ServerProcess()
			p.Tmux("kill-server")
			p.Eventually("the server is gone", func() bool { return !server.Alive() })
			return p.untilRunning(agents, func() { p.Amux("restore", team[0].Workspace, team[0].Task) })
		}, "split-window loop", func() time.Duration {
			return p.splitLoop(agents, func() string { return p.Dir })
		})
	}
}

// inWorkspace samples a command that adds to a running workspace, or the one that takes that away again.
// Its baseline is the worktrees and panes that it makes, or the closing of those panes.
func inWorkspace(verb string, files int) func(*bench) figure {
	return func(b *bench) figure {
		p := newProject(b, files)
		team, _ := p.spawn(1)
		ws, tmux := team[0].Workspace, func(args ...string) string { return p.Tmux(args...) }
		pick := func(start, end time.Duration) time.Duration {
			return map[bool]time.Duration{true: start, false: end}[verb[0] == 's']
		}
		return compare(func() time.Duration {
			name := p.newName()
			start, end := []string{"spg", ws, name, "-a", p.agent}, []string{"kg", ws, name}
			if verb[len(verb)-1] == 'a' {
				start, end = []string{"spa", ws, "task0", "-a", p.agent, "--name", name}, []string{"ka", name}
			}
			return pick(p.untilRunning(1, func() { p.Amux(start...) }), command(p.Rig, "amux", end...)())
		}, map[bool]string{true: "add + split", false: "kill-pane"}[verb[0] == 's'], func() time.Duration {
			var pane string
			return pick(p.untilRunning(1, func() { pane = tmux("new-window", "-d", "-P", "-F", "#{pane_id}", "-c", p.addWorktree(), p.agent) }), timed(func() { tmux("kill-pane", "-t", pane) }))
		})
	}
}

func publish(b *bench, files int) figure {
	p := newProject(b, files)
	p.Rig = p.WithPrograms("gh", "echo https://example.com/pull/1")
	p.Git("init", "--quiet", "--bare", filepath.Join(p.Root, "origin"))
	p.Git("remote", "add", "origin", filepath.Join(p.Root, "origin"))
	team, _ := p.spawn(1)
	return compare(func() time.Duration {
		p.Commit(team[0].Worktree, p.newName(), "work\n")
		p.Amux("integrate", team[0].Workspace, team[0].Task)
		return command(p.Rig, "amux", "pr", team[0].Workspace, team[0].Task)()
	}, "git push", func() time.Duration {
		p.Commit(p.Dir, p.newName(), "work\n")
		return command(p.Rig, "git", "push", "--quiet", "origin", "main")()
	})
}

// attach times a client up to its status line.
func attach(r *rig.Rig) figure {
	shown := func(name string, args ...string) sampler {
		return func() time.Duration {
			cmd, start := r.Command(name, args...), time.Now()
			terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Cols: 200, Rows: 60})
			must(r, err)
			defer func() { _, _ = terminal.Close(), cmd.Process.Kill(); _ = cmd.Wait() }()
			for seen, buf := "", make([]byte, 1<<16); !strings.Contains(seen, "monitor"); {
				n, err := terminal.Read(buf)
				must(r, err)
				seen += string(buf[:n])
			}
			return time.Since(start)
		}
	}
	return compare(shown("amux", "attach", "shop"), "tmux attach", shown("tmux", "-L", ops.DefaultSocket, "attach", "-t", "=shop"))
}

func init() {
	for _, verb := range []string{"spa", "spg"} {
		add(verb+", 1 agent, 10 files", 0, inWorkspace(verb, 10))
		add(verb+", 1 agent, 1,500 files", 0, inWorkspace(verb, 1500))
	}
	add("ka", 0, inWorkspace("ka", 10))
	add("kg", 0, inWorkspace("kg", 10))
	for _, verb := range []string{"ka", "kg"} {
		add(verb+", large", 0, func(b *bench) figure {
			t, n := newTeam(b, b.T, large), 0 // its own, since those that are ended stay in the store
			return compare(func() time.Duration {
				n++
				name := fmt.Sprint("added", n)
				if verb == "ka" {
					return after(byPerson("spa", "shop", "task0", "-a", "cat", "--name", name)(t), byPerson("ka", name)(t))()
				}
				return after(byPerson("spg", "shop", name, "-a", "cat")(t), byPerson("kg", "shop", name)(t))()
			}, "T", tmuxCall(t.Rig))
		})
	}
	for _, s := range []size{small, large} {
		add("attach, "+s.name, 0, func(b *bench) figure { return attach(newTeam(b, b.T, s).Rig) }) // its own, since a client resizes the panes
	}
	add("pr, 10 files", 0, func(b *bench) figure { return publish(b, 10) })
	add("pr, 1,500 files", 0, func(b *bench) figure { return publish(b, 1500) })
	add("spw, 2 agents, 10 files", 0, spawn(2, 10))
	add("spw, 16 agents, 1,500 files", 0.75, spawn(16, 1500))
	add("kw --clean, 4 agents, 10 files", 0, clean(10))
	add("kw --clean, 4 agents, 1,500 files", 1.5, clean(1500))
	add("integrate, 4 branches, 10 files", 2, integrate(10))
	add("integrate, 4 branches, 1,500 files", 2, integrate(1500))
	add("integrate, 8 branches, a 2 s check", 0.2, checked)
	add("spw, 2 agents, 50,000 files", 0, spawn(2, 50_000))
	add("integrate, 4 branches, 50,000 files", 0, integrate(50_000))
	add("kw --clean, 4 agents, 50,000 files", 0, clean(50_000))
	add("restore, 2 agents", 0, restore(2))
	add("restore, 16 agents", 0, restore(16))
}
