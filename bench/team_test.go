//go:build bench

package bench

import (
	"fmt"
	"net/rpc"
	"path/filepath"
	"time"

	"amux/agents"
	"amux/board"
	"amux/e2e/rig"
	"amux/events"
	"amux/internal/paths"
	"amux/internal/proc"
	"amux/internal/store"
	"amux/messages"
	"amux/ops"
	"amux/tmuxctl"
)

// size is how much a team's store holds.
type size struct {
	name                  string
	agents, events, texts int // texts counts the notes, and the messages
}

var (
	small = size{"small", 3, 0, 10}
	large = size{"large", 32, 100_000, 10_000}
)

const storeLegend = "small: 3 agents, 10 notes, 10 messages. large: 32 agents, 100,000 events, 10,000 notes, 10,000 messages."

// team is a running workspace: the probe, a stand-in for a sandboxed CLI, and bots.
type team struct {
	*rig.Rig
	hub                   events.Hub
	probe, sandboxed, bot events.Agent
	client                *rpc.Client
}

var teams = map[size]team{}

// addSized adds a row for each size of team, with T as its baseline.
func addSized(name string, target float64, sample func(team) sampler) {
	for _, s := range []size{small, large} {
		addTeam(name+", "+s.name, s, target, sample)
	}
}

// addTeam adds a row with T as its baseline. Rows share their team, which is made on first use.
func addTeam(name string, s size, target float64, sample func(team) sampler) {
	add(name, target, func(b *bench) figure {
		t, made := teams[s]
		if !made {
			t = newTeam(b, s)
			teams[s] = t
		}
		t.Rig = t.With()
		t.T = b.T
		return compare(sample(t), "T", command(t.Rig, "tmux", "-L", ops.DefaultSocket, "display", "-p", "x"))
	})
}

func newTeam(b *bench, s size) team {
	t := team{Rig: withStandIn(rig.New(b.suite))}
	t.T = b.T
	all := t.Spawn("spw", "shop", "-a", probeName, "-a", "codex", "-a", fmt.Sprint("bot:", s.agents-2))
	t.hub = connect(t.Rig)
	b.suite.Cleanup(func() { _ = t.hub.DB.Close() })
	all, err := events.OfTask(t.hub.DB, stored(t.Rig, t.hub, all[0]).TaskID)
	must(t.Rig, err)
	t.probe, t.sandboxed, t.bot = all[0], all[1], all[2]

	t.Eventually("the probe listens", func() bool {
		t.client, err = rpc.Dial("unix", filepath.Join(t.Root, probeName))
		return err == nil
	})
	t.call("Run", emit("stop"))
	awaitIdle(t.Rig, t.hub, all...)
	must(t.Rig, t.hub.DB.Tx(func(tx store.Querier) error { return fill(tx, s, all) }))
	_, err = t.hub.DB.Exec(`PRAGMA wal_checkpoint(TRUNCATE)`) // or the first row would pay for it
	must(t.Rig, err)
	return t
}

// fill gives the team a history.
func fill(tx store.Querier, s size, all []events.Agent) (err error) {
	const words = "The cart total is computed in cents and rounded once, at checkout."
	for i := 0; i < s.events && err == nil; i++ {
		a := all[i%len(all)]
		err = events.Append(tx, &a, agents.Report{Kind: agents.KindInfo, Detail: words})
	}
	for i := 0; i < s.texts && err == nil; i++ {
		from, to := all[i%len(all)], all[(i+1)%len(all)]
		m := messages.New(&from, to.Agent, words)
		m.Refuse("withdrawn")
		if err = m.Store(tx); err == nil {
			err = board.Add(tx, board.Place{AgentID: from.ID, TaskID: from.TaskID}, &board.Note{Scope: "task", Kind: "note", Author: from.Name, Text: words})
		}
	}
	return err
}

// withStandIn makes `codex` a script that looks like an idle Codex, so that the controller
// watches its screen and serves its channel, with no Node needed.
func withStandIn(r *rig.Rig) *rig.Rig {
	dir := filepath.Join(r.Root, "stand-in")
	r.Write(filepath.Join(dir, "codex"), "#!/bin/sh\nprintf '\\033]2;Ready\\007────\\n› \\n────\\033[A'\nexec cat\n")
	return r.With("PATH=" + dir + ":" + proc.Getenv(r.Env, "PATH"))
}

func socket(r *rig.Rig) string { return r.Tmux("display", "-p", "#{socket_path}") }

// connect opens the rig's store, so that a row can wait on it without starting processes. The caller closes it.
func connect(r *rig.Rig) events.Hub {
	hub, err := ops.Connect(r.T.Context(), paths.State(r.State), tmuxctl.Server(socket(r)))
	must(r, err)
	return hub
}

func stored(r *rig.Rig, hub events.Hub, a events.Agent) events.Agent {
	now, err := events.ByID(hub.DB, a.ID)
	must(r, err)
	return *now
}

func awaitIdle(r *rig.Rig, hub events.Hub, all ...events.Agent) {
	for _, a := range all {
		r.Eventually(a.Name+" is idle", func() bool { return stored(r, hub, a).State == agents.Idle })
	}
}

// call has the probe do a job.
func (t team) call(method string, job Job) (took Span) {
	call := t.client.Go("Probe."+method, job, &took, nil)
	select {
	case <-call.Done:
		must(t.Rig, call.Error)
	case <-time.After(rig.Patience):
		t.T.Fatalf("the probe did not finish %s %q", method, job.Argv)
	}
	return took
}

// inPane samples a command that an agent runs.
func (t team) inPane(job Job) sampler {
	return func() time.Duration { return t.call("Run", job).length() }
}
