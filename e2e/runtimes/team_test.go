//go:build runtimes

package runtimes

import (
	"fmt"
	"strings"
	"testing"

	"amux/agents"
	"amux/board"
	"amux/e2e/rig"
)

// noteByMCP keeps the server's stdin open until it has answered.
const noteByMCP = `out=$(mktemp); {
echo '{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}'
echo '{"jsonrpc":"2.0","method":"notifications/initialized"}'
echo '{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"note","arguments":{"text":"through a tool"}}}'
until grep -q '"id":2' $out; do sleep 0.05; done
} | amux mcp >$out; cat $out`

func TestTeamworkFromInside(t *testing.T) {
	each(t, func(h *host) {
		h.Amux("note", "--pin", "prices are cents")
		team := h.bots(2, "--role", "developer")
		a, b := team[0], team[1]
		h.Says(h.does(a, "amux ctx --briefing"), "You are "+a.Name, "You run in a sandbox", "Your role is developer", "prices are cents")

		// The question is the store's first message.
		h.Says(h.does(a, "amux ask "+b.Name+" 'How many? SH: amux reply 1 forty-two; exit\n'"), "forty-two")

		h.does(a, "amux card add 'Total the cart' --paths 'cart/**'")
		h.Says(h.does(b, "amux card pick"), "Total the cart")
		h.Want(h.as(a, `amux claim "$PWD/cart/total.go"`), 1, b.Name)
		h.Want(h.as(a, "mkdir cart; touch cart/total.go; git add cart; amux claim --check --staged"), 1, b.Name)
		h.does(b, "amux card done 1 'it adds up'")
		h.Is("the card", h.Card(1).Status, board.Done)
		h.Eventually("its creator is told", func() bool { return strings.Contains(strings.Join(h.prompts(a), ""), "it adds up") })
		h.does(a, "amux claim cart/total.go")
		h.Says(h.does(b, "amux claim"), a.Name, "cart/total.go")

		h.lacks("the tool's result", h.does(b, noteByMCP), `"isError":true`)
		h.Says(h.Amux("notes"), b.Name, "through a tool")

		h.Amux("team", "off", "shop")
		for _, command := range []string{"send " + b.Name + " hello", "ask " + b.Name + " why", "card add more"} {
			h.Want(h.as(a, "amux "+command), 4, "amux team on")
		}
		h.Want(h.as(a, "amux team on"), 2, "not available")
		h.Says(h.does(a, "amux team"), "off")
	})
}

func TestGuestsJoinAndLeaveATask(t *testing.T) {
	each(t, func(h *host) {
		first := h.bots(1)[0]
		h.commit(first, "cart")
		h.Amux("integrate", "shop", "task0")
		h.Amux("spa", "shop", "task0", "-a", rig.Remote, "--name", "late")
		late := h.Reach("late", agents.Idle)
		h.Is("what was merged before it came", h.does(late, "cat cart"), first.Name)

		tip := h.commit(late, "checkout")
		h.does(late, "echo unfinished >draft")
		h.Amux("ka", late.Name)
		h.Is("its tip on the host", h.Git("rev-parse", late.Branch), tip)
		h.Amux("integrate", "shop", "task0", "--agent", late.Name)
		h.Is("merged", h.Git("show", integration+":checkout"), late.Name)
		if h.running != "" {
			h.Is("running guests", fmt.Sprint(h.guests(h.running)), "["+first.SandboxName+"]")
		}
		h.Amux("send", first.Name, "still there?")

		h.Amux("kw", "shop")
		h.Says(h.Amux("gc"), late.SandboxName, "draft")
		h.Is("guests that gc keeps", len(h.guests(h.list)), 2)

		tidy := h.start("spw", "docs", "-a", rig.Remote)[0]
		tip = h.commit(tidy, "manual")
		h.Amux("ka", tidy.Name)
		h.Says(h.Amux("gc", "docs"), tidy.SandboxName)
		h.Is("tip and guests after gc", fmt.Sprint(h.Git("rev-parse", tidy.Branch), " ", len(h.guests(h.list))), tip+" 2")
	})
}
