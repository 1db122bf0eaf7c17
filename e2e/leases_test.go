package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"amux/agents"
	"amux/alerts"
	"amux/board"
	"amux/e2e/rig"
)

// recorded waits until a card's history holds a text.
func recorded(r *rig.Rig, id board.ID, want string) {
	r.T.Helper()
	r.Eventually(fmt.Sprintf("card %s records %q", id, want), func() bool { return strings.Contains(noteTexts(r.Card(id).Comments), want) })
}

func TestALeaseRemindsThenReassignsThenEscalates(t *testing.T) {
	t.Parallel()
	r := alertLog{rig.New(t)}
	r.configure("")
	team := r.Team("bot:2")
	first, second := team[0], team[1]
	release := r.Occupy(second) // or the kill could come as late as the alert, and take it along
	r.Amux("card", "add", "Cart", "--to", first.Name, "--ttl", "0.3")
	r.Hears(first, "Reminder")
	r.Crash(r.Controller())
	release()
	recorded(r.Rig, 1, "needs a person")
	r.Hears(first, "reassigned to "+second.Name)
	r.Hears(second, "assigned to you", first.Branch, "Reminder")
	c := r.Card(1)
	r.Is("the status", c.Status, board.Blocked)
	r.Says(c.Escalation, second.Name+" was idle", second.Branch, "amux card assign")
	r.Is("the steps", len(c.Comments), 4)
	for i, want := range []string{first.Name + " was reminded", "reassigned to " + second.Name, second.Name + " was reminded", "needs a person"} {
		r.Says(c.Comments[i].Author+": "+c.Comments[i].Text, "amux: ", want)
	}
	r.Says(r.AwaitFile(filepath.Join(r.Root, "alerts")), `"card":1`, "needs you")
	r.next(second, alerts.Escalated)
	r.Says(r.Amux("card", "list"), "needs you")

	again := r.JSON[board.Card]("card", "assign", "1", first.Name, "--ttl", "600")
	r.Is("the card once a person has acted", string(again.Status)+again.Escalation, "assigned")
}

func TestALeaseRunsOnlyWhileTheCardIsReadyAndItsHolderIdle(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team := r.Team("bot:2")
	busy, idle := team[0], team[1]
	release := r.Occupy(busy)
	for _, line := range []string{
		"add First", "add Waiting --ttl 0.2 --after 1 --to " + idle.Name, "add Working --ttl 0.2 --to " + busy.Name,
		"add Stuck --to " + idle.Name, "block 4 why", "edit 4 --ttl 0.2", "add Clock --ttl 0.5 --to " + idle.Name,
	} {
		r.Amux(strings.Fields("card " + line)...)
	}
	recorded(r, 5, "reminded") // later than the others would have been
	for _, id := range []board.ID{2, 3, 4} {
		r.Is("amux has chased "+id.String(), strings.Contains(r.Amux("card", "show", id.String()), "amux:"), false)
	}
	release()
	recorded(r, 3, "reminded")
	r.Amux("card", "done", "1")
	recorded(r, 2, "reminded")
}

func TestADeadHoldersCardGoesToAWorkerWithItsBranch(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	team := r.Team("claude:4")
	creator, holder, away, heir := team[0], team[1], team[2], team[3]
	r.Want(r.As(away, "amux team away"), 0)
	r.Want(r.As(creator, "amux card add Cart --paths cart.go --to "+holder.Name), 0)
	r.Want(r.As(holder, "amux card pick"), 0)
	r.Crash(r.PaneProcess(holder.Pane))
	r.Hears(heir, "amux card pick 1", holder.Branch)
	r.Hears(creator, "reassigned to "+heir.Name, holder.Name+" died")
	r.Is("the claims", r.Amux("claim"), "")
	r.Fails("not a running agent", "card", "assign", "1", holder.Name)

	r.Amux("ka", heir.Name)
	recorded(r, 1, "needs a person: "+heir.Name+" died")
	r.Hears(creator, "escalated to your user")
	r.Want(r.As(away, "amux card pick 1"), 0, "active")
}

func TestCardsStayWithTheirHoldersThroughALostServer(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	team := r.Team("bot:2")
	r.Amux("card", "add", "Cart", "--paths", "cart.go")
	r.Amux("card", "pick", "--pane", team[0].Name)
	r.CrashServer()
	r.AllReach(team, agents.Dead)
	r.Is("the holder while it is down", r.Card(1).Assignee, team[0].Name)
	r.Amux("restore")
	r.AllReach(team, agents.Idle)
	c := r.Card(1)
	r.Is("the card", fmt.Sprint(c.Status, " ", c.Assignee, c.Comments), "active "+team[0].Name+"[]")
	r.Says(r.Amux("claim"), "cart.go, claimed by "+team[0].Name)
	r.Amux("card", "edit", "1", "--ttl", "0.2")
	r.Hears(team[0], "Reminder")
}
