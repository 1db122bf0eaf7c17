package e2e

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"amux/agents"
	"amux/e2e/rig"
	"amux/events"
)

func parseEvents(r *rig.Rig, lines string) (log []events.Event) {
	r.T.Helper()
	for line := range strings.Lines(lines) {
		var e events.Event
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			r.T.Fatalf("%q: %v", line, err)
		}
		log = append(log, e)
	}
	return log
}

func eventsOf(r *rig.Rig, filters ...string) []events.Event {
	r.T.Helper()
	return parseEvents(r, r.Amux(append([]string{"event", "tail"}, filters...)...))
}

// hook is the command that a CLI's hook runs for a payload.
func hook(payload string) string { return "echo '" + payload + "' | amux event emit" }

func TestEmitOutsideAmuxIsSilentAndCreatesNothing(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	for _, r := range []*rig.Rig{r, r.With("TMUX="+r.Root+"/theirs,1,0", "TMUX_PANE=%0"), r.With("HOME=")} {
		for _, line := range []string{
			"event emit", "event emit stop", "event emit stop --pane %0", "event emit bogus", "event emit a b", "event emit --bogus",
			"event emit --detail", "--bogus event emit", "event --bogus emit", "-L a/b event emit stop", "--json event emit busy",
		} {
			if res := r.Exec("{broken", "amux", strings.Fields(line)...); res != (rig.Result{}) {
				t.Errorf("amux %s: %+v", line, res)
			}
		}
	}
	if r.Exists(r.State) {
		t.Error("the state directory was created")
	}
}

func TestEmitDoesNotHangOnAnOpenStdin(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Team(rig.Remote)[0]
	r.Want(r.As(a, "mkfifo pipe && exec 3<>pipe"), 0)
	for _, c := range [][3]string{
		{"", "busy --detail silent", "silent"},
		{`{"message": "cut sh`, "stop --detail half", "half"},
		{`{"hook_event_name": "Notification", "message": "whole"}`, "", "whole"},
		{"", "", "whole"},
	} {
		res := r.As(a, "exec 3<>pipe; printf '"+c[0]+"' >&3; amux event emit "+c[1]+" <&3")
		if got := r.Agent(a.Name).Detail; res != (rig.Result{}) || got != c[2] {
			t.Errorf("%q: %+v, and the detail is %q", c, res, got)
		}
	}
}

func TestEmitSetsStateDetailAndPane(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Team(rig.Remote)[0]
	for _, step := range []struct {
		command string
		state   agents.State
		detail  string
	}{
		{"amux event emit busy --agent mine --detail 'two\n\x1b[2Jlines'", agents.Busy, `two \x1b[2Jlines`},
		{hook(`{"message": "May I?"}`) + " notify", agents.NeedsInput, "May I?"},
		{hook(`{"message": "Claude is waiting for your input"}`) + " notify", agents.Idle, ""},
		{hook(`{"hook_event_name": "UserPromptSubmit", "prompt": "Fix it"}`), agents.Busy, "Fix it"},
		{hook(`{"hook_event_name": "PermissionRequest", "tool_name": "Bash", "tool_input": {"command": "make"}}`), agents.NeedsInput, "permission: Bash: make"},
		{hook(`{"message": "ignored"}`) + " busy --detail given", agents.Busy, "given"},
		{hook(`{"hook_event_name": "SessionEnd"}`) + " exit", agents.Busy, "given"},
		{"amux event emit bogus", agents.Busy, "given"},
		{"amux event emit stop --bogus", agents.Busy, "given"},
		{hook(`not json`) + " stop", agents.Idle, ""},
		{"amux event emit exit --detail done", agents.Dead, "done"},
	} {
		res := r.As(a, step.command)
		got := r.JSON[[]events.Agent]("event", "state")[0]
		if res != (rig.Result{}) || got.State != step.state || got.Detail != step.detail || got.LastEvent == "" {
			t.Fatalf("%s: %+v, then %+v", step.command, res, got.Status)
		}
		r.Eventually("the pane shows "+string(step.state), func() bool {
			return r.Format(a.Pane, "#{@amux_state}") == string(step.state)
		})
	}
}

func TestEmitSignalsThePanesChannel(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Team(rig.Remote)[0]
	// tmux remembers an earlier signal, so the waiter goes on until it sees the new state.
	waiter := r.Start(a, `until tmux wait-for amux-$TMUX_PANE && [ "$(tmux show -pv @amux_state)" = busy ]; do :; done`)
	r.Eventually("the waiter wakes", func() bool {
		r.Amux("event", "emit", "notify", "--pane", a.Pane)
		r.Amux("event", "emit", "busy", "--pane", a.Pane)
		return waiter.SoFar().Code == 0
	})
}

func TestACLIsHookDoesNotWaitForTmux(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Team(rig.Remote)[0]
	r.Eventually("the controller listens", func() bool { return r.Ringing("controller-") })
	r.Write(r.Root+"/spy/tmux", "#!/bin/sh\ntouch "+r.Root+"/called\n")
	step := func(event string, state agents.State) string {
		return "(PATH=" + r.Root + "/spy:$PATH; " + hook(`{"hook_event_name": "`+event+`"}`) + `)
			until [ "$(tmux show -pv @amux_state)" = ` + string(state) + " ]; do sleep 0.02; done\n"
	}
	// More changes than the controller's audits alone would show in all the time that a test waits.
	r.Want(r.As(a, strings.Repeat(step("UserPromptSubmit", agents.Busy)+step("Stop", agents.Idle), 12)), 0)
	r.Is("a hook has called tmux", r.Exists(r.Root+"/called"), false)
	r.As(a, "PATH="+r.Root+"/spy:$PATH amux event emit notify")
	r.Is("a script's emit has called tmux", r.Exists(r.Root+"/called"), true)
}

func TestS3LateEventsDoNotWakeAnIdleAgent(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Team(rig.Remote)[0]
	r.As(a, hook(`{"hook_event_name": "UserPromptSubmit", "turn_id": "1"}`)+"\n"+hook(`{"hook_event_name": "Stop", "turn_id": "1"}`))
	for _, late := range []string{
		`{"hook_event_name": "PreToolUse", "agent_id": "sub"}`, `{"hook_event_name": "SubagentStop", "agent_id": "sub"}`,
		`{"hook_event_name": "PostToolUse"}`, `{"hook_event_name": "PreToolUse", "turn_id": "1"}`,
	} {
		before := eventsOf(r, "-n", "1")[0]
		r.As(a, hook(late))
		if e := eventsOf(r, "-n", "1")[0]; e.ID == before.ID || e.State != agents.Idle {
			t.Errorf("after %s the last event is %+v", late, e)
		}
	}
}

func TestS4NestedAgentLeavesItsParentBusy(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	child := filepath.Join(r.Root, "child")
	r.Write(child, "#!/bin/sh\n"+hook(`{"hook_event_name": "Stop"}`)+"\n"+hook(`{"hook_event_name": "SessionEnd"}`)+" exit\ntrue\n")
	for _, a := range r.Team("claude", "codex", rig.Remote) {
		release := r.Occupy(a)
		r.Want(r.As(a, child), 0)
		if e := eventsOf(r, "-n", "1", "--pane", a.Pane)[0]; e.State != agents.Busy || !strings.Contains(e.Detail, "nested") {
			t.Errorf("%s: %+v", a.Command, e)
		}
		release()
		r.Amux("send", a.Name, "still reachable")
	}
}

func TestS7KilledAgentIsDeadWithNobodyAsking(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Team("bot")[0]
	r.Crash(r.PaneProcess(a.Pane))
	r.Eventually("the pane says dead", func() bool { return r.Format(a.Pane, "#{@amux_state}") == "dead" })
	r.Amux("event", "emit", "stop", "--pane", a.Pane)
	if got := r.Agent(a.Name); got.State != agents.Dead || !strings.Contains(got.Detail, "SIGKILL") {
		t.Errorf("%+v", got.Status)
	}
}

func TestSilentCommandIsIdleAfterThreeSeconds(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Spawn("spw", "shop", "-a", "cat")[0]
	r.Want(r.Try("event", "wait", a.Name), 0, "idle")
	log := eventsOf(r)
	if len(log) != 2 || log[0].State != agents.Starting || log[1].Time-log[0].Time < 3000 {
		t.Errorf("%+v", log)
	}
}

func TestTailFiltersAndFollows(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Team("bot")[0]
	b, c := r.Spawn("spg", "shop", "docs", "-a", "cat")[0], r.Spawn("spw", "other", "-a", "cat")[0]
	for filter, want := range map[string][]string{
		"": {a.Name, b.Name, c.Name}, "--workspace shop": {a.Name, b.Name}, "--task task0": {a.Name, c.Name},
		"--workspace shop --task docs": {b.Name}, "--pane " + c.Pane: {c.Name}, "--workspace sho": nil, "-n 0": nil,
	} {
		var got []string
		for _, e := range eventsOf(r, strings.Fields(filter)...) {
			if !slices.Contains(got, e.Name) {
				got = append(got, e.Name)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("tail %s shows %q, want %q", filter, got, want)
		}
	}

	r.Eventually("its own report is logged", func() bool { return len(eventsOf(r, "--pane", a.Pane)) > 1 })
	want := eventsOf(r, "-n", "1", "--pane", a.Pane)
	follower, _ := r.Background("event", "tail", "-f", "-n", "1", "--pane", a.Pane)
	r.Eventually("it has started", func() bool { return follower.SoFar().Out != "" })
	for _, detail := range []string{"one", "two", "three"} {
		r.Amux("event", "emit", "busy", "--pane", b.Pane)
		r.Amux("event", "emit", "busy", "--pane", a.Pane, "--detail", detail)
		want = append(want, eventsOf(r, "-n", "1", "--pane", a.Pane)...)
	}
	r.Eventually("it has them all", func() bool { return strings.HasSuffix(follower.SoFar().Out, `"three"}`+"\n") })
	if got := parseEvents(r, follower.SoFar().Out); !slices.Equal(got, want) {
		t.Errorf("followed %+v, want %+v", got, want)
	}
}

// blocked waits until some command is waiting on behalf of an agent.
func blocked(r *rig.Rig, a events.Agent) {
	r.T.Helper()
	r.Eventually(a.Name+" is blocked", func() bool {
		bells, _ := filepath.Glob(filepath.Join(r.State, "run/*/bells/blocked-"+a.ID+"-*"))
		return len(bells) > 0
	})
}

func TestWaitOutcomes(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team := r.Team("bot", rig.Remote)
	a, waiter := team[0], team[1]
	r.Want(r.Try("event", "wait", a.Name, "--timeout", "0"), 0, "idle")
	r.Amux("event", "emit", "busy", "--pane", a.Pane)
	r.Want(r.Try("event", "wait", a.Name, "--timeout", "0.1"), 1, "timed out", "busy")
	for _, c := range []struct {
		change func()
		code   int
		out    string
	}{
		{func() { r.Amux("event", "emit", "notify", "--pane", a.Pane) }, 0, "needs-input\n"},
		{func() { r.Amux("event", "emit", "stop", "--pane", a.Pane) }, 0, "idle\n"},
		{func() { r.Crash(r.PaneProcess(a.Pane)) }, 2, "dead\n"},
	} {
		r.Amux("event", "emit", "busy", "--pane", a.Pane)
		job := r.Start(waiter, "amux event wait @r0c0")
		blocked(r, waiter)
		c.change()
		if res := job.Wait(); res != (rig.Result{Out: c.out, Code: c.code}) {
			t.Errorf("got %+v, want %q and exit %d", res, c.out, c.code)
		}
	}
}

func TestWaitSeesAnIdleMomentBetweenTurns(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team := r.Team("bot", rig.Remote)
	r.Amux("event", "emit", "busy", "--pane", team[0].Pane)
	job := r.Start(team[1], "amux event wait @r0c0 & echo $! >pid; wait $!")
	blocked(r, team[1])
	r.Want(r.As(team[1], "until [ -s pid ]; do sleep 0.05; done; kill -STOP $(cat pid); amux event emit stop --pane @r0c0; amux event emit busy --pane @r0c0; kill -CONT $(cat pid)"), 0)
	r.Want(job.Wait(), 0, "idle")
}

func TestWaitsInACircleAreBroken(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team := r.Team(rig.Remote, rig.Remote, rig.Remote)
	var jobs []rig.Job
	for _, a := range team {
		r.Occupy(a)
	}
	r.Want(r.As(team[0], "amux event wait $AMUX_NAME"), 3)
	for i, a := range team {
		jobs = append(jobs, r.Start(a, "amux event wait "+team[(i+1)%3].Name))
	}
	r.Eventually("one wait gives way", func() bool {
		return slices.ContainsFunc(jobs, func(j rig.Job) bool { return j.SoFar().Code == 3 })
	})
}

func TestAgentThatOutlivesItsServerIsDead(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Spawn("spw", "shop", "-a", "trap '' HUP; echo $$ >$BOT_LOG/pid; exec "+rig.Sleeper)[0]
	process := r.ProcessIn(r.Root + "/pid")
	r.CrashServer()
	if got := r.Agent(a.Name); !process.Alive() || got.State != agents.Dead || !got.Restorable {
		t.Errorf("its process is alive: %t; lsw shows %+v", process.Alive(), got)
	}
}
