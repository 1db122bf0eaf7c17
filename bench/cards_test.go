//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"amux/agents"
	"amux/board"
	"amux/events"
	"amux/ops"
)

// newCard adds a card that the probe holds, and returns its number.
func (t team) newCard() string {
	id := t.Amux("card", "add", "Total the cart", "--paths", "total/**", "--workspace", "shop")
	t.call("Run", amux("card", "pick", id))
	return id
}

// onNewCard samples a command of the probe's on a card of its own, and then archives that. ID in the line is its number.
func onNewCard(line string) func(team) sampler {
	return func(t team) sampler {
		return func() time.Duration {
			id := t.newCard()
			defer t.Amux("card", "archive", id)
			time.Sleep(rest)
			return t.inPane(amux(strings.Fields(strings.NewReplacer("ID", id, "AGENT", t.probe.Name).Replace(line))...))()
		}
	}
}

func init() {
	const target = 6
	addSized("card list", target, byAgent("card", "list"))
	addSized("card list --json, all", 0, byAgent("card", "list", "--json"))
	addSized("card show", target, byAgent("card", "show", "1"))
	addSized("card pick", target, func(t team) sampler {
		return then(byAgent("card", "pick")(t), func() time.Duration {
			t.Amux("card", "drop", fmt.Sprint(int64(t.JSON[[]board.Card]("card", "list", "--mine", "--pane", t.probe.Name)[0].ID)))
			return 0
		})
	})
	for _, line := range []string{
		"card edit ID --after 1 --title Total", "card assign ID AGENT", "card comment ID Cents", "card review ID", "card done ID", "card block ID Unclear", "card drop ID", "card archive ID",
	} {
		addSized(strings.Join(strings.Fields(line)[:2], " "), target, onNewCard(line))
	}
	addSized("card add", target, byAgent("card", "add", "Show the total", "--after", "2", "--parent", "1"))
	claim, release := byAgent("claim", "checkout/**"), byAgent("claim", "--release")
	addSized("claim", target, func(t team) sampler { return then(claim(t), release(t)) })
	addSized("claim --release", target, func(t team) sampler { return after(claim(t), release(t)) })
	addSized("claim --check --staged", target, byAgent("claim", "--check", "--staged"))

	for _, s := range []size{small, large} {
		add("card start, "+s.name, 0, func(b *bench) figure { return workflowRow(b, s.cards, answeringBot, "start") })
		add("card move, "+s.name, 0, func(b *bench) figure { return workflowRow(b, s.cards, answeringBot, "move") })
		add("next phase, same agent, "+s.name, 50, func(b *bench) figure { return workflowRow(b, s.cards, answeringBot, "") })
		add("next phase, new agent and its start-up, "+s.name, 50, func(b *bench) figure { return workflowRow(b, s.cards, "bot", "") })
	}
}

// workflowRow takes cards through two phases. It samples a verb or, with none, the time from the first's last event to the second's first.
func workflowRow(b *bench, cards int, second, verb string) figure {
	p := newProject(b, 1500)
	p.Write(filepath.Join(p.Home, ".config/amux/workflows/two.toml"), fmt.Sprintf(
		"[[phase]]\nname = 'one'\nagent = %q\nprompt = 'Plan'\n[[phase]]\nname = 'two'\nagent = %q\nprompt = 'Build'\ngate = 'person'\n", answeringBot, second))
	team, _ := p.spawn(1) // keeps a server up, for T
	addCards(p.Rig, team[0], cards)
	return compareAtLeast(9, func() time.Duration {
		id := p.Amux("card", "add", "Total the cart")
		reach := func(status board.Status) {
			for p.JSON[ops.CardDetail]("card", "show", id).Status != status {
				time.Sleep(250 * time.Millisecond) // seldom, so that looking does not slow it
			}
		}
		took := map[string]time.Duration{"start": command(p.Rig, "amux", "card", "start", id, "--workflow", "two")()}
		reach(board.Blocked)
		took["move"] = command(p.Rig, "amux", "card", "move", id)()
		reach(board.Review)
		var ended events.Event
		worked := false
		for line := range strings.Lines(p.Amux("event", "tail", "--task", "card-"+id)) {
			var e events.Event
			switch must(p.Rig, json.Unmarshal([]byte(line), &e)); {
			case e.Kind == agents.KindBusy && ended.ID != 0:
				took[""] = e.Time.Local().Sub(ended.Time.Local())
			case e.Kind == agents.KindBusy:
				worked = true
			case worked && ended.ID == 0:
				ended = e
			}
		}
		return took[verb]
	}, "T", tmuxCall(p.Rig))
}
