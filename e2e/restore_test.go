package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"amux/agents"
	"amux/e2e/rig"
	"amux/grid"
)

// restoreActions runs restore and lists what it did about each agent.
func restoreActions(r *rig.Rig, args ...string) string {
	r.T.Helper()
	var actions []string
	for _, a := range r.JSON[[]grid.Restored](append([]string{"restore"}, args...)...) {
		actions = append(actions, a.Label+" "+string(a.Action))
	}
	return strings.Join(actions, ", ")
}

func TestRestoreBringsBackOnlyTheCrashed(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team := r.Spawn("spw", "shop", "-a", "bot:2", "-a", "amux event emit stop")
	r.AllReach(team[:2], agents.Idle)
	r.Reach(team[2].Name, agents.Dead)
	healthy := r.PaneProcess(team[1].Pane)
	r.Crash(r.PaneProcess(team[0].Pane))
	r.Reach(team[0].Name, agents.Dead)
	r.Is("hints in lsw", strings.Count(r.Amux("lsw"), "amux restore shop"), 1)

	r.Is("dry run", restoreActions(r, "--dry-run"), "r0c0 rerun")
	r.Is("after the dry run", r.Format(team[0].Pane, "#{pane_dead}"), "1")
	r.Is("restore", restoreActions(r), "r0c0 rerun")
	r.Is("second run", restoreActions(r), "")
	r.Amux("send", team[0].Pane, "hello")
	r.Is("prompts, the other lives", fmt.Sprint(len(r.Prompts(team[0].Name)), healthy.Alive()), "1 true")

	r.Crash(healthy)
	r.Amux("kw", "shop")
	r.Is("after kw", restoreActions(r), "")
	r.Fails("not found", "restore", "shop")
}

func TestRestoreAfterTheServerWentDown(t *testing.T) {
	t.Parallel()
	for name, down := range map[string]func(*rig.Rig){
		"SIGKILL":     (*rig.Rig).CrashServer,
		"kill-server": func(r *rig.Rig) { r.Tmux("kill-server") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t)
			const oldKey, newKey = "made-up-key-one", "made-up-key-two"
			a := r.With("KEY="+oldKey).Spawn("spw", "shop", "-a", "bot:2", "-r", "2")[1]
			r.Spawn("spg", "shop", "docs", "-a", "bot")
			r.AllReach(r.Listed(), agents.Idle)
			r.Write(filepath.Join(a.Worktree, "draft"), "work")
			r.Amux("event", "emit", "busy", "--pane", a.Pane)
			r.Amux("send", "--no-wait", a.Name, "SH: echo $KEY > $BOT_LOG/key")
			layout := func() string {
				return r.Tmux("list-panes", "-a", "-F", "#S #W #{@amux_name} #{@amux_label} #{pane_left},#{pane_top} #{pane_current_path}")
			}
			before := layout()
			down(r)
			r.AllReach(r.Listed(), agents.Dead)

			r.Is("hints in lsw", strings.Count(r.Amux("lsw"), "amux restore shop"), 3)
			r.Fails("amux restore", "attach", "shop")
			r.Fails("amux restore", "spg", "shop", "more", "-a", "cat")
			r.Is("restore", restoreActions(r.With("KEY="+newKey)), "r0c0 rerun, r1c0 rerun, r0c0 rerun")
			r.Is("the pending message's environment", r.AwaitFile(filepath.Join(r.Root, "key")), newKey+"\n")
			r.AllReach(r.Listed(), agents.Idle)
			r.Is("second run", restoreActions(r), "")
			r.Is("layout", layout(), before)
			r.Is("draft, prompts", fmt.Sprint(r.Read(filepath.Join(a.Worktree, "draft")), len(r.Prompts(a.Name))), "work1")
			r.Is("files with a key", r.Exec("", "find", r.Home, r.Dir, "-type", "f", "-exec", "grep", "-l", "made-up-key", "{}", "+").Out, "")
		})
	}
}

func TestRestoreRerunsASilentCommandOnlyWhenNamed(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team := r.Spawn("spw", "shop", "-a", "bot", "-a", "echo ran >> runs; cat")
	runs := filepath.Join(team[1].Worktree, "runs")
	r.Reach(team[0].Name, agents.Idle)
	r.AwaitFile(runs)
	r.CrashServer()
	r.Is("restore", restoreActions(r), "r0c0 rerun, r0c1 skip")
	r.Is("with the workspace named", restoreActions(r, "shop"), "r0c1 skip")
	r.Eventually("its pane is dead", func() bool { return r.Format(r.Agent(team[1].Name).Pane, "#{pane_dead}") == "1" })
	r.Is("runs", r.Read(runs), "ran\n")
	r.Is("with the task named", restoreActions(r, "shop", "task0"), "r0c1 rerun")
	r.Eventually("it has run again", func() bool { return r.Read(runs) == "ran\nran\n" })
}

func TestRestoreResumesTheConversation(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	cli := filepath.Join(r.Root, "stand-in/claude")
	r.Write(cli, `#!/bin/sh
echo '{"hook_event_name":"UserPromptSubmit","session_id":"talk-1","prompt":"[amux user message #1] first words"}' | amux event emit
echo "$@" > tmp; mv tmp args; exec cat
`)
	r = r.With("PATH=" + filepath.Dir(cli) + ":" + os.Getenv("PATH"))
	a := r.Spawn("spw", "shop", "-a", "claude", "--prompt", "first words")[0]
	args := filepath.Join(a.Worktree, "args")
	r.Says(r.AwaitFile(args), "first words")
	r.Remove(args)
	r.CrashServer()
	r.Is("restore", restoreActions(r), "r0c0 resume")
	r.Says(r.AwaitFile(args), "--resume talk-1")
	r.Is("the first prompt is repeated", strings.Contains(r.Read(args), "first words"), false)
}

func TestRestoreGoesOnPastATaskThatCannotReturn(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	gone, fine := r.Spawn("spw", "gone", "-a", "bot")[0], r.Spawn("spw", "fine", "-a", "bot")[0]
	r.AllReach(r.Listed(), agents.Idle)
	r.CrashServer()
	r.Remove(gone.Worktree)
	r.Git("update-ref", "-d", "refs/heads/"+gone.Branch)
	r.Fails("both gone", "restore")
	r.Reach(fine.Name, agents.Idle)
}

func TestRestoreAfterAPersonClosedPanes(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team := r.Spawn("spw", "shop", "-a", "bot:3")
	r.AllReach(team, agents.Idle)
	r.Crash(r.PaneProcess(team[0].Pane))
	r.Reach(team[0].Name, agents.Dead)
	r.Tmux("kill-pane", "-t", team[0].Pane, ";", "kill-pane", "-t", team[1].Pane)
	r.Reach(team[1].Name, agents.Dead)
	r.Is("restore", restoreActions(r), "r0c0 rerun")
	r.Amux("send", team[0].Name, "hello")
	r.Is("its new pane", r.Format(r.Agent(team[0].Name).Pane, "#{@amux_name} #{window_panes}"), team[0].Name+" 2")
}
