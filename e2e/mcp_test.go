package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"amux/agents"
	"amux/board"
	"amux/e2e/rig"
	"amux/internal/text"
	"amux/messages"
	"amux/ops"
)

// answering returns a rig whose claude and codex end each turn with its prompt in capitals, and commit a file when told to.
func answering(t *testing.T) *rig.Rig {
	r := rig.New(t).WithStandIns()
	turn := filepath.Join(r.Root, "turn")
	r.Write(turn, "#!/bin/sh\nprompt=$(sed 's/.*] //')\ncase $prompt in commit*) touch $AMUX_NAME && git add . && git commit -qm Work; esac\necho $prompt | tr a-z A-Z\n")
	for _, name := range []string{"claude", "codex"} {
		r.Write(filepath.Join(r.Root, "stand-ins", name), fmt.Sprintf("#!/bin/sh\nexec %s -script %s -as %s -- \"$@\"\n", rig.Remote, turn, name))
	}
	return r
}

func TestMCPToolsAreFewAndSmallAndListingThemCreatesNothing(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	h := outsideHost(r)
	list, err := h.client.ListTools(h.patient(), mcp.ListToolsRequest{})
	if err != nil {
		t.Fatal(err)
	}
	_, schemas, _ := strings.Cut(h.leave(), `"tools":[`)
	tokens := text.Tokens(schemas)
	if t.Logf("%d tools, %d bytes, about %d tokens", len(list.Tools), len(schemas), tokens); tokens == 0 || len(list.Tools) > 15 || tokens >= 3000 {
		t.Error("they are too many or too large")
	}
	manual := r.Read("../docs/mcp.md")
	for _, tool := range list.Tools {
		r.Says(manual, "`"+tool.Name+"`")
	}
	made, _ := filepath.Glob(filepath.Join(r.Root, "tmux-*"))
	r.Is("state or a tmux socket exists", r.Exists(filepath.Join(r.Home, ".local")) || len(made) > 0, false)
	r.Fails("read-only", "mcp", "--access", "root")
}

func TestEveryMCPToolWorksInAPaneAndFromOutside(t *testing.T) {
	t.Parallel()
	for name, connect := range map[string]func(*rig.Rig) mcpHost{
		"outside": func(r *rig.Rig) mcpHost { return outsideHost(r) },
		"claude":  func(r *rig.Rig) mcpHost { return paneHost(r, r.Team("claude")[0]) },
		"codex":   func(r *rig.Rig) mcpHost { return paneHost(r, r.Team("codex")[0]) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := answering(t)
			h := connect(r)
			self := h.context().Self
			r.Is("it has a pane", self.Pane != "", name != "outside")
			h.refused(map[bool]string{true: "no running subagent", false: "no other running agent"}[name == "outside"], "wait", "{}")
			team := h.spawn(`{"spec": "claude", "name": "ann", "prompt": "commit"}, {"spec": "codex", "name": "bob", "role": "developer"}`)
			r.Is("the parent and role", team[0].Parent+team[1].Role, self.Name+"developer")
			waited := h.value[[]ops.WaitResult]("wait", `{"agents": ["ann", "bob"], "timeout": 80}`)
			r.Is("the result", strings.TrimSpace(waited[0].Result), "COMMIT")
			r.Says(h.call("integrate", `{"agents": ["ann"]}`), `"status":"merged"`)
			r.Git("cat-file", "-e", "amux/"+self.Workspace+"/"+team[0].Task+"/integration:ann")

			for _, answer := range h.value[[]ops.Answer]("ask", `{"to": "all", "text": "why?", "timeout": 80}`) {
				r.Is("the answer of "+answer.To, strings.TrimSpace(answer.Answer), "WHY?")
			}
			r.Says(h.call("read", `{"agent": "bob"}`), `"result":"WHY?`)
			r.Says(h.call("read", `{"agent": "bob", "screen": true}`), "────")
			r.Says(h.call("send", `{"to": "bob", "text": "hello", "wait": true, "timeout": 80}`), `"status":"delivered"`)

			r.Says(h.call("attention", `{"mode": "focus"}`), `"attention":"focus"`)
			r.Want(r.As(team[0], "amux send --quiet "+self.Name+" psst"), 0)
			unread := h.context().Unread
			r.Is("what it reads", unread[len(unread)-1].Body, "psst")
			r.Is("what is left", len(h.context().Unread), 0)
			r.Says(h.call("reply", `{"id": %d, "text": "heard"}`, unread[len(unread)-1].ID), `"to":"ann"`)

			h.call("note", `{"text": "Use <cents>", "kind": "decision", "pin": true}`)
			h.call("card", `{"action": "add", "title": "Cart", "paths": ["cart/"]}`)
			h.call("card", `{"action": "add", "title": "Total", "after": [1], "to": "bob", "ttl": 900}`)
			h.call("card", `{"action": "edit", "id": 2, "body": "In euros"}`)
			r.Says(h.call("card", `{"action": "pick"}`), `"id":1`, `"status":"active"`)
			h.call("claim", `{"paths": ["README.md"]}`)
			r.Is("the card that it holds", h.context().Cards[0].ID, 1)
			for command, call := range map[string][2]string{
				"card list": {"cards", "{}"}, "card show 2": {"cards", `{"id": 2}`}, "claim": {"claim", "{}"},
				"card list --mine --pane " + self.Name: {"cards", `{"mine": true}`}, "notes --pane " + self.Name: {"notes", "{}"},
			} {
				r.Is("the value of "+command, h.call(call[0], "%s", call[1]), r.Amux(strings.Fields("--json "+command)...))
			}
			r.Want(r.As(team[0], "amux claim cart/a.go"), 1, self.Name)
			h.call("card", `{"action": "done", "id": 1, "text": "There"}`)
			r.Hears(team[1], "amux card pick 2", "In euros")

			r.Says(h.call("kill", `{"agent": "ann"}`), `"state":"dead"`)
			r.Is("its work is kept", r.Exists(team[0].Worktree+"/ann"), true)

			h.refused("takes a title and no id", "card", `{"action": "edit"}`)
			h.refused("use body", "card", `{"action": "add", "title": "x", "text": "lost"}`)
			h.refused("only add, edit and assign", "card", `{"action": "review", "id": 2, "to": "bob"}`)
			h.refused("takes no text", "card", `{"action": "archive", "id": 1, "text": "lost"}`)
			h.refused("give one", "claim", `{"release": true, "check": true}`)
			h.refused("nothing that can be done", "card", `{"action": "burn", "id": 1}`)
			h.refused("agents is empty", "spawn", `{"agents": []}`)
			h.refused("resume", "ask", `{}`)
			h.refused("pane", "context", `{"pane": "bob"}`)
		})
	}
}

func TestMCPReportsProgressAndCanBeCancelled(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	a := r.Team("bot")[0]
	release := r.Occupy(a)
	h := outsideHost(r)
	var reports atomic.Int32
	h.client.OnNotification(func(n mcp.JSONRPCNotification) {
		if n.Method == "notifications/progress" && n.Params.AdditionalFields["progressToken"] == "ask" {
			reports.Add(1)
		}
	})
	question := fmt.Sprintf(`{"to": %q, "text": "SH: amux reply $(amux messages --json -n 1 | cut -d, -f1 | cut -d: -f2) yes", "timeout": %%v}`, a.Name)
	ask := func(ctx context.Context, calls *sync.WaitGroup) {
		calls.Go(func() { h.try(ctx, "ask", fmt.Sprintf(question, 600)) })
	}
	var calls sync.WaitGroup
	ctx, cancel := context.WithCancel(h.patient())
	ask(ctx, &calls)
	r.Eventually("it reports progress", func() bool { return reports.Load() > 0 && len(r.Messages()) == 2 })
	r.Is("the questions that a call beside it sees", len(h.context().Questions), 1)
	cancel()
	r.Says(r.Outcome(2, messages.Undelivered).Reason, "withdrawn")

	late := h.value[ops.Answer]("ask", question, 0.1)
	r.Is("the status at the timeout", late.Status, ops.Waiting)
	release()
	r.Want(h.try(h.patient(), "ask", fmt.Sprintf(`{"resume": [%d], "timeout": 80}`, late.ID)), 0, `"answer":"yes"`)

	// A host that leaves in the middle of a call does not keep the server.
	defer r.Occupy(a)()
	ask(h.patient(), &calls)
	r.Eventually("it is queued", func() bool { return len(r.Messages("--status", "pending")) == 1 })
	h.leave()
	calls.Wait()
}

func TestAnOutsideHostsSubagentsOutliveItAndAreFoundAgain(t *testing.T) {
	t.Parallel()
	r := answering(t)
	sub := filepath.Join(r.Dir, "sub")
	r.Commit(r.Dir, "sub/file", "")
	h := outsideHost(r.In(sub))
	var first [2]rig.Result
	var spawns sync.WaitGroup
	for i, member := range []string{`"name": "reader", "access": "read-only"`, `"name": "writer"`} {
		spawns.Go(func() { first[i] = h.try(h.patient(), "spawn", `{"agents": [{"spec": "claude", `+member+`}]}`) })
	}
	spawns.Wait()
	r.Want(first[0], 0)
	r.Want(first[1], 0)
	self, reader, writer := h.context().Self, r.Agent("reader"), r.Agent("writer")
	r.Is("the host", fmt.Sprint(self.Workspace, " ", self.Access, self.Pane), "repo edit")
	r.Is("the reader's directory", reader.Dir+reader.Branch, r.Dir)
	r.Is("the writer's branch", r.In(writer.Dir).Git("branch", "--show-current"), "amux/repo/"+self.Name+"/writer")
	r.Is("the reader's window", r.Format(reader.Pane, "#{window_id}"), r.Format(writer.Pane, "#{window_id}"))
	r.Says(h.call("ask", `{"to": "writer", "text": "commit", "timeout": 80}`), "COMMIT")
	h.call("claim", `{"paths": ["TODO.md"]}`)
	r.Want(r.As(writer, "amux claim --check TODO.md"), 1, self.Name)
	r.Amux("claim", "--check", "TODO.md") // its own commits, which its CLI makes as a person would
	r.Want(r.As(writer, "amux send --no-wait "+self.Name+" for-later"), 0)
	process := r.PaneProcess(writer.Pane)
	h.leave()
	r.Is("the claims once it has left", r.Amux("claim"), "")

	h = outsideHost(r)
	again := h.context()
	r.Is("the name of the next server", again.Self.Name, self.Name)
	r.Is("its claims", len(again.Claims), 0)
	r.Is("it finds its message", slices.ContainsFunc(again.Unread, func(m messages.Message) bool { return m.Body == "for-later" }), true)
	r.Is("the subagents that it waits for", len(h.value[[]ops.WaitResult]("wait", `{"timeout": 80}`)), 2)
	r.Is("the writer's process", r.PaneProcess(writer.Pane), process)
	r.Says(h.call("integrate", "{}"), `"agent":"writer"`, `"status":"merged"`)

	beside := outsideHost(r)
	r.Is("a second server at once is the same agent", beside.context().Self.Name == self.Name, false)
	beside.refused("only itself and those that it started", "kill", `{"agent": "writer"}`)
	h.call("kill", `{"agent": "writer"}`)

	// It can go on after a person has ended all that it started.
	r.Amux("kw", "repo", "--clean", "--force")
	r.Is("the task of a new subagent", h.spawn(`{"spec": "codex"}`)[0].Task, self.Name)
}

func TestAnMCPCallerStaysWithinItsAccessAndWorkspace(t *testing.T) {
	t.Parallel()
	r := answering(t)
	mate := r.Team("claude")[0]
	elsewhere := r.In(r.NewRepo("billing"))
	stranger := elsewhere.Spawn("spw", "billing", "-a", "claude")[0]
	r.Commit(stranger.Worktree, "secret", "")
	elsewhere.Amux("card", "add", "Theirs")
	elsewhere.Amux("note", "--pin", "Theirs")

	for _, h := range []mcpHost{outsideHost(r), paneHost(r, mate)} {
		r.Is("the workspace", h.context().Self.Workspace, "shop")
		for tool, arguments := range map[string]string{
			"send": `{"to": %q, "text": "hi"}`, "ask": `{"to": %q, "text": "hi"}`, "wait": `{"agents": [%q]}`, "read": `{"agent": %q, "screen": true}`,
			"kill": `{"agent": %q}`, "card": `{"action": "add", "title": "x", "to": %q}`,
		} {
			h.refused("not found in your workspace", tool, arguments, stranger.Name)
			h.refused("not found in your workspace", tool, arguments, stranger.Pane)
		}
		h.refused(stranger.Name, "integrate", `{"task": "task0", "agents": [%q]}`, stranger.Name)
		r.Says(h.call("integrate", `{"task": "task0", "all": true}`), `"workspace":"shop"`)
		h.refused("no card #1", "cards", `{"id": 1}`)
		r.Is("the notes and cards that it sees", h.call("notes", "{}")+h.call("cards", "{}"), "[][]")
		h.refused("no more than your own", "spawn", `{"agents": [{"spec": "claude", "access": "full"}]}`)
		h.refused("full access", "spawn", `{"agents": [{"spec": "sleep 9"}]}`)
	}

	reader := outsideHost(r, "--access", "read-only")
	reader.refused("no more than your own", "spawn", `{"agents": [{"spec": "claude", "access": "edit"}]}`)
	reader.refused("only itself and those that it started", "kill", `{"agent": %q}`, mate.Name)
	r.Is("a reader's subagent", reader.spawn(`{"spec": "claude"}`)[0].Access, agents.ReadOnly)
	r.Is("with full access", outsideHost(r, "--access", "full").spawn(`{"spec": "claude", "access": "full"}`)[0].Access, agents.Full)
	named := outsideHost(r.In(r.Home), "--workspace", "billing").context().Self
	r.Is("one that names its workspace", named.Workspace+" "+named.Dir, "billing "+elsewhere.Dir)

	r.Amux("team", "off", "shop")
	for tool, arguments := range map[string]string{
		"send": `{"to": "all", "text": "hi"}`, "ask": `{"to": "all", "text": "hi"}`, "spawn": `{"agents": [{"spec": "claude"}]}`, "cards": "{}", "card": `{"action": "pick"}`,
	} {
		reader.refused("teamwork off", tool, "%s", arguments)
	}
	r.Is("its context says so", reader.context().TeamOff, true)
	r.Amux("team", "on", "shop")
	r.Is("a card once it is on", reader.value[board.Card]("card", `{"action": "add", "title": "x"}`).Status, board.Todo)
}

func TestAnMCPHostInNoRepositoryGetsAWorkspaceOfItsOwn(t *testing.T) {
	t.Parallel()
	r := answering(t)
	r.Team("claude")
	h := outsideHost(r.In(r.Home))
	r.Is("the workspace", h.context().Self.Workspace, "home")
	reader := h.spawn(`{"spec": "claude", "access": "read-only"}`)
	r.Is("a reader's directory", reader[0].Dir, r.Home)
}

func TestAnOutsideHostIsGivenCardsAndPassesThemOnWhenItLeaves(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	heir := r.Team("bot")[0]
	h := outsideHost(r)
	self := h.context().Self
	r.Amux("card", "add", "Cart", "--to", self.Name, "--ttl", "0.01")
	r.Amux("card", "comment", "1", "In euros")
	seen := h.context()
	r.Says(seen.Next+seen.Unread[0].Body, "amux card pick 1", "assigned to you", "In euros")
	r.Says(h.call("card", `{"action": "pick"}`), `"status":"active"`)
	r.Amux("card", "edit", "1", "--ttl", "600")
	r.Is("its history", noteTexts(r.Card(1).Comments), "In euros")
	// No recent write to the store prompts the controller to look.
	logs, _ := filepath.Glob(filepath.Join(r.State, "*-wal"))
	r.Is("ageing the store's log", os.Chtimes(logs[0], time.Time{}, time.Now().Add(-time.Hour)), nil)
	h.leave()
	r.Hears(heir, "amux card pick 1")
	recorded(r, 1, self.Name+" died (its MCP server stopped)")
}
