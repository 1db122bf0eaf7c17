package e2e

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"amux/agents"
	"amux/alerts"
	"amux/e2e/rig"
	"amux/events"
)

// alertLog has the user's command record each alert.
type alertLog struct{ *rig.Rig }

func (r alertLog) configure(more string) {
	r.Configure(fmt.Sprintf("[alerts]\ncommand = 'cat >>%s/alerts'\n%s\n", r.Root, more))
}

func (r alertLog) raised() (all []string) {
	for line := range strings.Lines(r.Read(filepath.Join(r.Root, "alerts"))) {
		var a alerts.Alert
		if json.Unmarshal([]byte(line), &a) == nil {
			all = append(all, a.Name+" "+string(a.Cause))
		}
	}
	return all
}

// next waits for an alert, which must be the only one since the last call.
func (r alertLog) next(a events.Agent, cause alerts.Cause) {
	r.T.Helper()
	want := a.Name + " " + string(cause)
	r.Eventually("the alert "+want, func() bool { return slices.Contains(r.raised(), want) })
	r.Is("the alerts", strings.Join(r.raised(), ", "), want)
	r.Remove(filepath.Join(r.Root, "alerts"))
}

func TestEachCauseAlertsOnce(t *testing.T) {
	t.Parallel()
	r := alertLog{rig.New(t)}
	r.configure("")
	team := r.Team("bot:4")
	asksForInput(r.Rig, team[0], "May I?")
	asksForInput(r.Rig, team[0], "May I, again?")
	r.next(team[0], alerts.NeedsInput)

	// Neither a new controller nor a short turn calls.
	r.Crash(r.Controller())
	r.Amux("send", team[1].Name, "quick")
	r.Reach(team[1].Name, agents.Idle)
	r.Crash(r.PaneProcess(team[3].Pane))
	r.next(team[3], alerts.Died)

	r.configure("long_turn = 1")
	r.Amux("send", team[1].Name, "SH: sleep 1.2")
	r.next(team[1], alerts.LongTurn)
	r.configure("")

	r.Commit(team[1].Worktree, "TODO.md", "mine\n")
	r.Commit(team[2].Worktree, "TODO.md", "no, mine\n")
	r.Try("integrate", "shop", "task0")
	r.next(team[2], alerts.MergeFailed)

	// Nor do agents that were brought back, or ended on purpose.
	r.CrashServer()
	r.Amux("restore")
	extra := r.Spawn("spg", "shop", "extra", "-a", "bot")[0]
	r.Reach(extra.Name, agents.Idle)
	r.Amux("kg", "shop", "extra")
	last := r.Reach(team[0].Name, agents.Idle)
	asksForInput(r.Rig, last, "Still there?")
	r.next(last, alerts.NeedsInput)
}

func TestAlertsReachTheTerminalAndDesktopButSpareTheWatchedPane(t *testing.T) {
	t.Parallel()
	base := rig.New(t)
	desktop := filepath.Join(base.Root, "desktop")
	r := alertLog{base.WithPrograms("notify-send", `printf '%s\n' "$*" >>`+desktop, "osascript", `printf '%s\n' "$*" >>`+desktop).With("DISPLAY=:none")}
	r.configure("")
	team := r.Team("bot:2")
	r.Tmux("select-pane", "-t", team[0].Pane)
	term := r.Terminal(160, 30, "amux attach shop")
	viewing(r.Rig, team[0])
	const detail = "Use 100%d of #{host} #[bold]now?"
	asksForInput(r.Rig, team[0], "watched")
	asksForInput(r.Rig, team[1], detail)
	term.Flashed(team[1].Name + " (shop/task0) needs input: " + detail)
	r.next(team[1], alerts.NeedsInput)
	r.Says(r.AwaitFile(desktop), detail)
	r.Is("the bell has rung", term.Tmux("display", "-p", "#{window_bell_flag}"), "1")
}

func TestAlertsCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	r := alertLog{rig.New(t)}
	r.configure("")
	r.Write(filepath.Join(r.Dir, ".amux/config.toml"), "alerts.enabled = false\n")
	quiet := r.Team("bot")[0]
	loud := r.In(r.NewRepo("manual")).Spawn("spw", "manual", "-a", "bot")[0]
	r.Reach(loud.Name, agents.Idle)
	asksForInput(r.Rig, quiet, "May I?")
	asksForInput(r.Rig, loud, "And I?")
	r.next(loud, alerts.NeedsInput)
}

func TestASlowAlertCommandDoesNotHoldUpTheDesktop(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	const notifier = `echo "$*" >$BOT_LOG/desktop`
	r = r.WithPrograms("notify-send", notifier, "osascript", notifier).With("DISPLAY=:none")
	r.Configure("[alerts]\ncommand = '" + rig.Sleeper + "'\n")
	asksForInput(r, r.Team("bot")[0], "May I?")
	r.Says(r.AwaitFile(r.Root+"/desktop"), "May I?")
}
