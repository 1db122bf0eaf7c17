//go:build runtimes

package runtimes

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"amux/agents"
	"amux/e2e/rig"
	"amux/events"
	"amux/internal/proc"
	"amux/messages"
)

// copies lists the processes of a program in a guest.
func (h *host) copies(a events.Agent, program string) string {
	return strings.Join(strings.Fields(h.inside(a, "", "ps -C "+program+" -o pid=").Out), " ")
}

// cut kills the runtime's commands that connect a pane to its guest. A container's first connection has none, so there it kills the far end.
func (h *host) cut(a events.Agent) {
	h.T.Helper()
	pids := strings.Fields(h.Exec("", "ps", "-o", "pid=", "--ppid", h.Format(h.Agent(a.Name).Pane, "#{pane_pid}")).Out)
	if len(pids) == 0 {
		h.Want(h.inside(a, "", `kill -KILL $(ps -C amux -o pid=,args= | sed -n 's| /.* guest connect$||p')`), 0)
	}
	for _, word := range pids {
		pid, _ := strconv.Atoi(word)
		h.Crash(proc.Identify(pid))
	}
}

// gated is a prompt whose turn lasts until endTurn.
const gated = "before SH: until rm /tmp/go 2>/dev/null; do sleep 0.05; done"

// endTurn returns once the agent has tried to report the end of that turn.
func (h *host) endTurn(a events.Agent) {
	h.T.Helper()
	h.does(a, "touch /tmp/go; while sleep 0.2; [ -e /tmp/go ] || ps -A -o args= | grep -q '[e]vent emit'; do :; done")
}

// isBack requires the same process, its screen, and each message once, with a paste still taken as one prompt.
func (h *host) isBack(a events.Agent, process string) {
	h.T.Helper()
	h.Outcome(2, messages.Delivered)
	h.shows(a, "before")
	pane := h.Agent(a.Name).Pane
	h.Tmux("set-buffer", "two\nlines", ";", "paste-buffer", "-p", "-t", pane, ";", "send-keys", "-t", pane, "Enter")
	h.shows(a, "lines")
	h.Is("prompts", fmt.Sprintf("%q", h.prompts(a)[1:]), `["[amux user message #2] meanwhile" "two\nlines"]`)
	h.Is("the agent's processes", h.copies(a, "bot"), process)
}

// keepUp stays attached to a Docker sandbox, which would otherwise stop, as in the last test.
func (h *host) keepUp(a events.Agent) {
	if h.kind == sbx {
		go h.inside(a, "", "touch /tmp/held; sleep 999")
		h.does(a, "until [ -e /tmp/held ]; do sleep 0.05; done")
	}
}

func TestDroppedConnectionMendsItself(t *testing.T) {
	each(t, func(h *host) {
		a := h.bots(1)[0]
		h.keepUp(a)
		h.Amux("send", a.Name, gated)
		process := h.copies(a, "bot")

		mend := h.fault("echo >>" + h.Root + "/tries; exit 1")
		h.cut(a)
		h.Eventually("amux has tried again", func() bool { return len(h.Read(h.Root+"/tries")) > 3 })
		h.Amux("send", "--no-wait", a.Name, "meanwhile")
		h.endTurn(a)
		h.Tmux("send-keys", "-R", "-t", a.Pane)
		mend()
		h.isBack(a, process)
	})
}

func TestRestoreAfterALostServer(t *testing.T) {
	each(t, func(h *host) {
		a := h.bots(1)[0]
		h.keepUp(a)
		h.Amux("send", a.Name, gated)
		h.Amux("send", "--no-wait", a.Name, "meanwhile")
		process, controller := h.copies(a, "bot"), h.Controller()
		h.CrashServer()
		h.Eventually("the controller has left", func() bool { return !controller.Alive() })

		h.Want(h.as(a, "amux note lost"), 1, "cannot be reached")
		h.Want(h.as(a, "amux ctx"), 1, "cannot be reached")
		h.Is("emit", h.as(a, "amux event emit busy"), rig.Result{})
		h.endTurn(a)

		h.Amux("restore")
		h.Amux("restore")
		h.isBack(a, process)
		h.lacks("the notes", h.Amux("notes"), "lost")
	})
}

func TestRestoreAfterACrashInTheGuest(t *testing.T) {
	each(t, func(h *host) {
		a := h.bots(1)[0]
		h.does(a, "echo unfinished >draft")
		again := func() {
			h.T.Helper()
			h.Reach(a.Name, agents.Dead)
			h.Amux("restore")
			h.Amux("send", a.Name, "hello")
			h.Is("copies, work", fmt.Sprint(len(strings.Fields(h.copies(a, "bot"))), " ", h.does(a, "cat draft")), "1 unfinished")
		}
		h.inside(a, "", "kill -KILL $(ps -C bot -o pid=)")
		again()

		// As after a restart of the machine.
		h.CrashServer()
		if h.kind == kubernetes {
			h.inside(a, "", "kill 1")
			h.runtime("wait pod --for=jsonpath={.status.containerStatuses[0].restartCount}=1 " + a.SandboxName)
		} else {
			h.runtime("stop " + a.SandboxName)
		}
		again()
	})
}

func TestProofOutlastsAHostThatIsAway(t *testing.T) {
	t.Parallel()
	h := setUp(rig.New(t), podman)
	a := h.start("spw", "shop", "-a", rig.Remote+" -gate /tmp/gate")[0]
	h.Amux("send", "--no-wait", a.Name, gated)
	h.Eventually("it has the prompt", func() bool { return len(h.prompts(a)) == 1 })
	controller := h.Controller()
	h.CrashServer()
	h.Eventually("the controller has left", func() bool { return !controller.Alive() })
	h.does(a, "touch /tmp/gate")
	h.endTurn(a)

	h.Amux("restore")
	h.Eventually("the message is proven", func() bool { return h.Messages()[0].Status == messages.Delivered })
	h.Reach(a.Name, agents.Idle)
}
