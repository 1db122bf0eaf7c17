//go:build bench

package bench

import (
	"cmp"
	"fmt"
	"net/rpc"
	"path/filepath"
	"testing"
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
	name                              string
	workspaces, agents, events, cards int // agents counts those of one workspace
	texts                             int // counts the notes, and the messages
}

var (
	small = size{"small", 1, 3, 0, 10, 10}
	large = size{"large", 1, 32, 100_000, 10_000, 10_000}
	huge  = size{"huge", 16, 16, 1_000_000, 10_000, 100_000}
)

const storeLegend = `small: 3 agents; 10 each of notes, messages and cards.
large: 32 agents, 100,000 events; 10,000 each of notes, messages and cards.
huge: 256 agents in 16 workspaces, 1,000,000 events, 100,000 each of notes and messages, 10,000 cards.`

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

// addTeam adds a row with T as its baseline.
func addTeam(name string, s size, target float64, sample func(team) sampler) {
	add(name, target, func(b *bench) figure {
		t := teamOf(b, s)
		return compare(sample(t), "T", tmuxCall(t.Rig))
	})
}

func tmuxCall(r *rig.Rig) sampler {
	return command(r, "tmux", "-L", ops.DefaultSocket, "display", "-p", "x")
}

// teamOf returns the team that the rows of a size share, which is made on first use.
func teamOf(b *bench, s size) team {
	t, made := teams[s]
	if !made {
		t = newTeam(b, b.suite, s)
		teams[s] = t
	}
	t.Rig = t.With()
	t.T = b.T
	return t
}

// answeringBot ends each turn with a message.
const answeringBot = "bot -script 'echo done'"

// newTeam makes a team that lasts as long as a test does.
func newTeam(b *bench, owner *testing.T, s size) team {
	t := team{Rig: withStandIn(rig.New(owner))}
	t.T = b.T
	t.Spawn("spw", "shop", "-a", probeName, "-a", "codex", "-a", fmt.Sprint(answeringBot, ":", s.agents-2))
	t.hub = connect(t.Rig)
	owner.Cleanup(func() { _ = t.hub.DB.Close() })
	for i := 1; i < s.workspaces; i++ {
		name := fmt.Sprint("shop", i)
		t.In(t.NewRepo(name)).Spawn("spw", name, "-a", fmt.Sprint("codex:", s.agents))
	}
	all, err := events.Open(t.hub.DB, t.hub.Socket())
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
	for _, a := range all {
		_, insertErr := tx.Exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?1)
			INSERT INTO events (ts, agent_id, pane, kind, state, detail, was) SELECT ?2, ?3, ?4, 'info', 'idle', ?5, 'idle' FROM n WHERE ?1 > 0`, s.events/len(all), store.Now(), a.ID, a.Pane, words)
		err = cmp.Or(err, insertErr)
	}
	// Cards come in tens: a milestone, and under it chains of three. The first third is done.
	desk := board.Desk{Tx: tx, Author: "user", Tell: func(_, _, _ string, _ bool) error { return nil }}
	for i := 0; i < s.cards && err == nil; i++ {
		c := board.Card{WorkspaceID: all[0].WorkspaceID, Title: words[:20+i%40], Body: words, Type: "milestone", Status: board.Todo, Creator: "user", TTL: board.DefaultTTL.Milliseconds()}
		if i%10 > 0 {
			c.Type, c.Parent, c.Paths = "task", board.ID(i-i%10+1), []string{fmt.Sprintf("pkg%d/**", i)}
		}
		if i%10 > 0 && i%10%3 != 1 {
			c.After = board.IDs{board.ID(i)}
		}
		if i < s.cards/3 {
			c.Status = board.Done
		}
		err = desk.Save(&c)
	}
	for i := 0; i < s.texts && err == nil; i++ {
		from, to := all[i%len(all)], all[(i+1)%len(all)]
		m := messages.New(&from, to.Agent, words)
		m.Refuse("withdrawn")
		if err = m.Store(tx); err == nil {
			err = board.Add(tx, board.Place{AgentID: from.ID, TaskID: from.TaskID, WorkspaceID: from.WorkspaceID}, &board.Note{Scope: "task", Kind: "note", Author: from.Name, Text: words})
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

// connect opens the rig's store, so that a row can wait on it without starting processes. The caller closes it.
func connect(r *rig.Rig) events.Hub {
	hub, err := ops.Connect(r.T.Context(), paths.State(r.State), tmuxctl.Socket(r.Socket()))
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
