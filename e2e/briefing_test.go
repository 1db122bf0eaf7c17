package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"amux/board"
	"amux/e2e/rig"
	"amux/events"
	"amux/internal/paths"
	"amux/internal/store"
	"amux/internal/text"
	"amux/messages"
)

// injected runs an agent's hook, and returns what that gives its model.
func injected(r *rig.Rig, a events.Agent, fields string) string {
	r.T.Helper()
	var reply struct {
		Output struct{ AdditionalContext string } `json:"hookSpecificOutput"`
	}
	if out := r.As(a, "echo '{"+fields+"}' | amux event emit").Out; out != "" {
		r.Is("decoding "+out, json.Unmarshal([]byte(out), &reply), nil)
	}
	return reply.Output.AdditionalContext
}

func sessionStart(source string) string {
	return `"hook_event_name":"SessionStart","source":"` + source + `"`
}

func TestAnAgentIsBriefedWhenItsContextIsNew(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	r.Amux("note", "--pin", "Prices are cents") // before there is any agent
	team := r.Spawn("spw", "shop", "--team", "developer,reviewer")
	a := team[0]
	r.Want(r.Try("ctx", "--briefing", "--pane", a.Name), 0, "none has been injected", "Prices are cents")
	first := injected(r, a, sessionStart("startup"))
	r.Says(first, "You are "+a.Name, "Your role is developer. You write the code", "#1 user: Prices are cents")
	r.Is("on resuming", injected(r, a, sessionStart("resume")), "")

	r.Want(r.As(team[1], "amux note --pin Review in pairs; amux note --pin --scope agent private; amux note unpinned"), 0)
	r.Amux("card", "add", "Build the cart", "--to", a.Name)
	r.Want(r.Try("ask", a.Name, "--timeout", "0", "Is it done?"), 3)
	r.Want(r.As(a, "amux note --unpin 1"), 1, "not yours")
	r.Amux("note", "--unpin", "1")
	r.Is("what was injected", r.As(a, "amux ctx --briefing").Out, first)
	for _, source := range []string{"clear", "compact"} {
		again := injected(r, a, sessionStart(source))
		r.Says(again, "Review in pairs", "Build the cart", "user asks you: Is it done?")
		for _, absent := range []string{"Prices", "private", "unpinned"} {
			r.Is("it holds "+absent, strings.Contains(again, absent), false)
		}
		r.Is("what was injected", r.As(a, "amux ctx --briefing").Out, again)
	}
}

func TestContextAndBriefingStaySmall(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	long := strings.Repeat("Keep cart/total_v2.go (see 7f3a9c1) in step with the API. ", 100)
	r.Write(r.Dir+"/.amux/roles/developer.md", long)
	a := r.Spawn("spw", "shop", "--role", "developer")[0]
	r.Spawn("spg", "shop", "crowd", "--shared", "-a", rig.Sleeper+":31")
	db, err := store.Open(t.Context(), paths.State(r.State).Store())
	r.Is("opening the store", err, nil)
	err = db.Tx(func(tx store.Querier) error {
		self, err := events.ByID(tx, a.ID)
		for i := 0; i < 10_000 && err == nil; i++ {
			n := board.Note{Scope: "workspace", Kind: "note", Author: "user", Text: long[:100+i%900], Pinned: i%2 == 0}
			if err = board.Add(tx, board.Place{WorkspaceID: self.WorkspaceID}, &n); i < 60 {
				m := messages.New(nil, self.Agent, long[:200])
				if m.Leave(); i >= 30 {
					m.Kind = messages.Question
				}
				err = errors.Join(err, m.Store(tx))
			}
		}
		return err
	})
	r.Is("filling the store", errors.Join(err, db.Close()), nil)
	r.Want(r.As(a, fmt.Sprintf("for i in $(seq 22); do amux card add \"Card $i\" --body '%s' --paths part$i --to %s; done", long, a.Name)), 0)

	briefing, context := injected(r, a, sessionStart("startup")), r.As(a, "amux ctx").Out
	r.Says(briefing, "cut short; `amux team roles developer`", "more; `amux notes --pinned`", "more; `amux card list --mine`", "more; `amux messages`")
	r.Says(context, "more; run `amux ctx` again", "next: ", "you: "+a.Name, "more; `amux lsg shop`", "more; `amux notes --pinned`")
	r.Want(r.As(a, "amux team roles developer"), 0, strings.TrimSpace(long))
	for _, s := range []string{briefing, context} {
		if n := text.Tokens(s); n >= 1500 {
			t.Errorf("%d tokens:\n%s", n, s)
		}
	}
}

func TestFocusHoldsNoticesAndNotMessages(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	a := r.Team("codex")[0]
	r.Amux("card", "add", "Cart")
	for i, attention := range []string{"focus", "away"} {
		r.Want(r.As(a, "amux team "+attention), 0, "takes no notices")
		r.Is("attention", string(r.Agent(a.Name).Attention), attention)
		r.Amux("card", "comment", "1", "@"+a.Name+" first "+attention)
		r.Amux("card", "comment", "1", "@"+a.Name+" second "+attention)
		r.Amux("send", a.Name, "direct")
		r.Is("prompts", strings.Count(heard(r, a), "first "+attention), 0)
		r.Want(r.As(a, "amux team back"), 0)
		r.Says(heard(r, a), "first "+attention, "second "+attention)
		r.Is("prompts", len(r.Prompts(a.Name)), 2*(i+1))
	}
}

func TestTeamOffLosesNothing(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	team, gate := r.Team("claude", "codex", oracle), r.Root+"/gate"
	b := team[2]
	r.Want(r.As(team[0], fmt.Sprintf("amux ask %s --timeout 0 '%s'", b.Name, once(gate, "answer"))), 3)
	r.Outcome(1, messages.Delivered)
	r.Want(r.As(team[1], "amux send --no-wait "+b.Name+" queued"), 0)
	r.Says(r.Amux("team", "off"), "teamwork is off in shop")
	for _, a := range team {
		for _, command := range []string{"send all hi", "send --quiet @r0c0 hi", "ask @r0c0 hi", "ask --wait 1", "reply 1 hi", "spa shop task0", "spg shop more", "spw other", "card add x", "card pick"} {
			r.Want(r.As(a, "amux "+command), 4, "turned teamwork off")
		}
		r.Want(r.As(a, "amux team on"), 1, "only a person")
		r.Want(r.As(a, "amux note mine && amux team back && amux ctx"), 0, "teamwork off")
	}
	r.Want(r.As(team[0], "amux restore shop"), 4, "turned teamwork off")
	r.Write(gate, "")
	r.Amux("send", b.Name, "a person's")
	r.Is("prompts", heard(r, b)+"/"+heard(r, team[0]), once(gate, "answer")+"|a person's/")
	r.Want(r.Try("spa", "shop", "task0"), 0, "amux team on shop")

	r.Amux("team", "on", "shop")
	r.Says(heard(r, b), "|queued")
	r.Is("the asker's prompts", heard(r, team[0]), "answer")
}
