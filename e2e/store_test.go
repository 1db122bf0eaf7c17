package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"amux/agents"
	"amux/e2e/rig"
	"amux/messages"
)

func TestT10ParallelCallsOnAMissingStore(t *testing.T) {
	t.Parallel()
	for name, files := range map[string][]string{"all files": {"-wal", "-shm", ""}, "database only": {""}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t)
			team := r.Team("bot", "bot")
			r.Controller()
			for _, suffix := range files {
				r.Remove(filepath.Join(r.State, "context.db"+suffix))
			}
			var all sync.WaitGroup
			for i := range 50 {
				args := []string{"note", fmt.Sprint("row-", i)}
				if i%2 == 0 {
					args = []string{"event", "emit", "stop", "--detail", args[1]}
				}
				all.Go(func() {
					if res := r.Try(append(args, "--pane", team[i/25].Pane)...); res.Code != 0 {
						t.Error(res.Err)
					}
				})
			}
			all.Wait()
			rows := r.Amux("notes", "--json", "-n", "99") + r.Amux("event", "tail", "-n", "99")
			for i := range 50 {
				if n := strings.Count(rows, fmt.Sprintf(`"row-%d"`, i)); n != 1 {
					t.Errorf("row %d is there %d times", i, n)
				}
			}
			// The new store has not heard from the program itself, so it expects proof for only 2 s. Later proof counts too.
			r.Amux("send", "--unverified", "--no-wait", team[0].Name, "hello")
			r.Outcome(1, messages.Delivered)
			r.Amux("send", team[0].Name, "and now it has")
			r.Amux("kw", "shop", "--clean")
			r.Is("worktrees", r.Worktrees(), 0)
		})
	}
}

func TestUnusableStoreIsExplainedAndLeftAlone(t *testing.T) {
	t.Parallel()
	// Each is a change to SQLite's file header, which binds root too.
	for want, c := range map[string]struct {
		offset int
		bytes  string
	}{"damaged": {0, "rubbish"}, "read-only": {18, "\x09"}, "newer amux": {60, "\x00\x00\x7f\x00"}} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t)
			team := r.Spawn("spw", "shop", "-a", "bot", "-a", "false")
			a := r.Reach(team[0].Name, agents.Idle)
			r.Reach(team[1].Name, agents.Dead)

			// The bad store is a copy in another state directory, so that no process has it open already.
			bad := r.With("XDG_STATE_HOME=" + r.Root)
			bad.Amux("notes")
			path := filepath.Join(r.Root, "amux/context.db")
			content := []byte(r.Read(path))
			copy(content[c.offset:], c.bytes)
			r.Write(path, string(content))
			r.Says(bad.Fails(want, "spw", "other", "-a", "cat").Err, path)
			bad.Fails(want, "note", "x", "--pane", a.Pane)
			r.Is("the hook", bad.Try("event", "emit", "busy", "--pane", a.Pane), rig.Result{})
			r.Is("the store is as it was", r.Read(path) == string(content), true)
			r.Is("worktrees", r.Worktrees(), 3)

			// As the error advises. The dead agent joins too, or its worktree would be nobody's.
			r.Remove(path+"-wal", path+"-shm", path)
			r.Is("agents in the new store", len(bad.Listed()), 2)
		})
	}
}

func TestFullDiskIsExplainedAndLosesNothing(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Team("bot")[0]
	r.Amux("note", "before", "--pane", a.Pane)
	for _, args := range [][]string{{"note", "during", "--pane", a.Pane}, {"send", a.Name, "during"}, {"spg", "shop", "during", "-a", "cat"}} {
		res := r.Limited(0, args...)
		r.Says(res.Err, "disk is full")
		r.Is("exit code", res.Code, 1)
	}
	r.Is("the hook", r.Limited(0, "event", "emit", "busy", "--pane", a.Pane), rig.Result{})
	r.Amux("send", a.Name, "after")
	r.Says(r.Amux("notes"), "before")
	r.Is("prompts, worktrees", fmt.Sprint(len(r.Prompts(a.Name)), r.Worktrees()), "1 2")
}

func TestHooksOutliveTheirBinary(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	install := func(path string) string {
		script := `mkdir -p "${1%/*}" && cp "$0" "$1.new" && mv "$1.new" "$1"`
		r.Is("install", r.Exec("", "sh", "-c", script, filepath.Join(rig.Bin, "amux"), path), rig.Result{})
		return path
	}
	first := install(filepath.Join(r.Root, "v1/amux"))
	r.Is("spw", r.Exec("", first, "spw", "shop", "-a", "bot").Code, 0)
	a := r.Listed()[0]
	r.Amux("send", "--no-wait", a.Name, "before")
	r.Outcome(1, messages.Delivered) // so the controller is at work, and knows its binary
	old := r.Controller()

	install(first)
	r.Eventually("the controller gives way", func() bool { return !old.Alive() })
	r.Amux("send", a.Name, "after an upgrade in place")
	r.Reach(a.Name, agents.Idle) // with no binary at all, the hook that ends this turn would be lost

	second := install(filepath.Join(r.Root, "v2/amux"))
	r.Remove(filepath.Dir(first))
	r.Is("send", r.Exec("", second, "send", a.Name, "after a move").Code, 0)
	r.Reach(a.Name, agents.Idle)
	r.Is("prompts", len(r.Prompts(a.Name)), 3)
}

func TestAnAgentKeepsItsParentInANewStore(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	parent := r.Team("claude")[0]
	r.Want(r.As(parent, "amux spa shop task0 -a claude --name child"), 0)
	r.Reach("child", agents.Idle)
	for _, suffix := range []string{"-wal", "-shm", ""} {
		r.Remove(filepath.Join(r.State, "context.db"+suffix))
	}
	r.Want(r.As(parent, "amux ka child"), 0)
}
