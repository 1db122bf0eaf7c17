package e2e

import (
	"strings"
	"testing"

	"amux/agents"
	"amux/e2e/rig"
	"amux/messages"
	"amux/ops"
)

func TestAgentArgumentResolution(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team := r.Team(rig.Remote, "bot")
	docs := r.Spawn("spg", "shop", "docs", "-a", "bot")[0]
	for ref, want := range map[string]string{
		docs.Pane: docs.Name, docs.Name: docs.Name, "@" + docs.Name: docs.Name, strings.ToUpper(docs.Name): docs.Name, "@r0c1": team[1].Name,
	} {
		if got := r.JSON[ops.ContextResult]("ctx", "--pane", ref).Self.Name; got != want {
			t.Errorf("%s is %s, want %s", ref, got, want)
		}
	}
	r.Want(r.Try("send", "@r0c0", "x"), 1, "ambiguous", team[0].Name, docs.Name)
	r.Want(r.As(team[0], "amux ctx --pane @r0c0"), 0, "you: "+team[0].Name)
	for _, ref := range []string{"%99", "%", "@r9c9", "@", "", "nobody", docs.Name[:4]} {
		r.Fails("not found", "send", ref, "x")
	}
	r.Fails("not found", "-L", "second", "send", docs.Name, "x")
	r.Amux("kg", "shop", "docs")
	r.Fails("is dead", "send", docs.Name, "x")
	r.Amux("send", "@r0c0", "no longer ambiguous")
}

func TestAgentIsRefusedWhatAPersonMayDo(t *testing.T) {
	t.Parallel()
	for _, provider := range []string{"claude", "codex"} {
		t.Run(provider, func(t *testing.T) {
			t.Parallel()
			r := rig.New(t).WithStandIns()
			team := r.Team(provider, rig.Remote)
			agent, person := team[0], team[1]
			r.Occupy(person)
			r.Amux("send", "--no-wait", person.Name, "from the user")
			for command, want := range map[string]string{
				"amux note --pane @r0c1 x":                         "only a person",
				"amux notes --pane @r0c1":                          "only a person",
				"amux ctx --pane @r0c1":                            "only a person",
				"env -u TMUX -u AMUX_AGENT_ID amux ctx --pane %1":  "only a person",
				"amux note --workspace shop x":                     "its own task",
				"amux send --unverified @r0c1 x":                   "needs full access",
				"amux messages --cancel 2":                         "not yours",
				"amux spg shop raw -a cat":                         "needs full access",
				"amux spg shop wide -a claude --access full":       "no more than your own",
				"amux spg shop unknown -a claude --access inherit": "no more than your own",
				"amux kw shop --clean --force":                     "ask your user",
			} {
				r.Want(r.As(agent, command), 1, want)
			}
			r.Want(r.As(agent, "amux event emit stop --pane @r0c1"), 0)
			if got := r.Agent(person.Name).State; got != agents.Busy {
				t.Errorf("an agent made another %s", got)
			}
			if got := r.As(agent, "amux messages --json").Out; got != "[]\n" {
				t.Errorf("an agent sees others' messages: %s", got)
			}
			r.Want(r.As(person, "amux ctx --pane @r0c0"), 0, "you: "+agent.Name)
		})
	}
}

func TestProviderStartedByHandIsNoPerson(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team := r.Team(rig.Remote, "bot")
	r.Write(r.Root+"/claude", "#!/bin/sh\n\"$@\"\nexit\n")
	r.Want(r.As(team[0], r.Root+"/claude amux note --pane @r0c1 x"), 1, "only a person")
	r.Want(r.As(team[0], r.Root+"/claude amux send --unverified @r0c1 x"), 1, "needs full access")
	r.Want(r.As(team[0], r.Root+"/claude amux ctx"), 0, "you: "+team[0].Name)
}

func TestAgentKeepsToItsSocketAndReachesAllOfIt(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	a := r.Spawn("-L", "second", "spw", "shop", "-a", "claude", "--access", "full")[0]
	b := r.Spawn("-L", "second", "spw", "other", "-a", "bot")[0]
	r.Want(r.As(a, "amux send --unverified "+b.Name+" hello && amux event wait "+b.Name), 0, "delivered", "idle")
	r.Want(r.As(a, "amux -L amux-root lsw"), 1, "only its own socket")
}

func TestSandboxChannelOffersOnlyCoordination(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	team := r.Team("codex", "bot")
	// With the store out of reach, only the channel can have answered.
	const confined = "export HOME=/nonexistent PATH=$(dirname $(command -v amux)); "
	r.Want(r.As(team[0], confined+"amux note inside && amux ctx && amux lsw && amux event state && amux event tail && amux send @r0c1 out"),
		0, "you: "+team[0].Name, "inside", `"kind":"spawn"`, "delivered")
	if m := r.Messages()[0]; m.From != team[0].Name {
		t.Errorf("the message is from %s", m.From)
	}
	for _, command := range []string{"kw shop", "kg shop task0", "restore", "attach"} {
		r.Want(r.As(team[0], confined+"amux "+command), 1, "not available inside a sandbox")
	}
	r.Want(r.As(team[0], confined+"amux spw mine -a codex -p "+r.NewRepo("made")), 1, "ask your user")
}

func TestSandboxWaitsOutliveTheController(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	team := r.Team("codex", "codex", "bot")
	release := r.Occupy(team[2])
	send, wait := r.Start(team[0], "amux send @r0c2 patient"), r.Start(team[1], "amux event wait @r0c2")
	tail := r.Start(team[0], "amux event tail -f --pane @r0c2")
	blocked(r, team[0])
	blocked(r, team[1])
	r.Eventually("tail has started", func() bool { return tail.SoFar().Out != "" })

	r.Crash(r.Controller())
	r.Want(r.As(team[0], "amux note meanwhile"), 0)
	release()
	r.Want(send.Wait(), 0, "delivered")
	r.Want(wait.Wait(), 0, "idle")
	r.Eventually("tail has gone on", func() bool { return strings.Contains(tail.SoFar().Out, "patient") })
	wantBodies(r, team[2], "patient")
}

func TestCtrlCInASandboxWithdraws(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	team := r.Team("codex", "bot")
	r.Occupy(team[1])
	job := r.Start(team[0], `sh -c 'echo $$ >pid; exec amux send @r0c1 unwanted'`)
	blocked(r, team[0])
	r.Want(r.As(team[0], "kill -INT $(cat pid)"), 0)
	r.Want(job.Wait(), 130, "withdrawn")
	r.Outcome(2, messages.Undelivered)
}
