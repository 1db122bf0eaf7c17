package e2e

import (
	"fmt"
	"os"
	"testing"

	"amux/agents"
	"amux/alerts"
	"amux/e2e/rig"
	"amux/internal/proc"
)

func TestAWorkflowsAgentAlertsOnlyThroughItsCard(t *testing.T) {
	t.Parallel()
	r := alertLog{rig.New(t).Flow(`case $turn in plan) sleep 1.2 ;; build) await never ;; esac`)}
	r.Write(r.Dir+"/.amux/config.toml", "alerts.long_turn = 1\n")
	r.Workflow("two-steps", "[[phase]]\nname = 'plan'\nprompt = 'Plan'\n[[phase]]\nname = 'build'\nprompt = 'Build'\n")
	r.Amux("card", "add", "Cart")
	r.Amux("card", "start", "1", "--workflow", "two-steps")
	r.AwaitTurns(1, "plan build")
	builder := r.Reach(r.AllTurns()[1].Agent, agents.Busy)
	asksForInput(r.Rig, builder, "May I?")
	r.next(builder, alerts.Escalated)

	// Alerts are raised in order, so this one shows that none was still to come.
	other := r.In(r.NewRepo("site")).Team("bot")[0] // where no slow turn counts as long
	r.Amux("send", other.Name, "hello")
	asksForInput(r.Rig, r.Reach(other.Name, agents.Idle), "And I?")
	r.next(other, alerts.NeedsInput)
}

func TestACardsAlertOutlivesAControllerThatIsKilledOnItsWayThere(t *testing.T) {
	t.Parallel()
	r := alertLog{rig.New(t)}
	tmux, err := proc.Find("tmux")
	r.Is("the error", err, nil)
	// It holds, once, the look for terminals that comes before an alert.
	r.Write(r.Root+"/spy/tmux", fmt.Sprintf(`#!/bin/sh
case "$*" in *list-clients*) test -e %[1]s || { echo $$ >%[1]s; exec %s; } ;; esac
exec %s "$@"
`, r.Root+"/held", rig.Sleeper, tmux))
	r.Rig = r.With("PATH=" + r.Root + "/spy:" + rig.Bin + ":" + os.Getenv("PATH")).Flow(`amux card block $card Stuck`)
	r.Workflow("mine", buildPhase)
	r.Amux("card", "start", r.Amux("card", "add", "Cart"), "--workflow", "mine")
	r.ProcessIn(r.Root + "/held")
	r.Crash(r.Controller())
	r.Eventually("a person is called", func() bool { return len(r.raised()) > 0 })
	r.Says(r.raised()[0], string(alerts.Escalated))
}
