package mcp

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"amux/agents"
	"amux/grid"
	"amux/guest"
	"amux/ops"
)

// patience is a wait's limit in seconds. Its default is under the minute after which several hosts give a call up.
type patience struct {
	Timeout float64 `json:"timeout,omitempty" jsonschema:"seconds; default 50"`
}

func (p patience) limit() time.Duration {
	const most = 24 * 3600
	return max(time.Duration(min(cmp.Or(p.Timeout, 50), most)*float64(time.Second)), time.Nanosecond)
}

func (s server) addTools() {
	s.add(tool{"context", "You, your team, and your unread messages, questions, cards and claims.", writes},
		func(ctx context.Context, c *ops.Client, _ struct{}) (any, error) {
			return ops.Context.Call(ctx, c, ops.ContextRequest{})
		})
	s.addTalk()
	s.addBoard()
	if !guest.Client {
		s.addControl()
	}
}

func (s server) addTalk() {
	s.add(tool{"send", "Start a turn for an agent once it is idle. If pending, do not resend.", writes | waits},
		func(ctx context.Context, c *ops.Client, in struct {
			To    string `json:"to" jsonschema:"a name, several with commas, or all"`
			Text  string `json:"text"`
			Quiet bool   `json:"quiet,omitempty" jsonschema:"wake nobody"`
			Wait  bool   `json:"wait,omitempty" jsonschema:"for delivery"`
			patience
		}) (any, error) {
			req := ops.SendRequest{To: in.To, Body: in.Text, Quiet: in.Quiet}
			if in.Wait {
				req.Timeout = in.limit()
			}
			sent, err := c.Deliver(ctx, req, in.Wait, in.Timeout == 0)
			return ops.OneOrAll(in.To, sent), err
		})
	s.add(tool{"ask", "Ask agents and wait for answers. If one is waiting, resume its id: do not ask again.", writes | waits},
		func(ctx context.Context, c *ops.Client, in struct {
			To         string  `json:"to,omitempty" jsonschema:"a name, several with commas, or all"`
			Text       string  `json:"text,omitempty"`
			Resume     []int64 `json:"resume,omitempty"`
			Synthesize string  `json:"synthesize,omitempty" jsonschema:"an agent to compare the answers"`
			patience
		}) (any, error) {
			if asks, resumes := in.To != "", len(in.Resume) > 0; asks == resumes {
				return nil, errors.New("give to and text, or else resume")
			}
			req := ops.AskRequest{To: in.To, Body: in.Text, Timeout: in.limit(), Resume: in.Resume, Synthesize: in.Synthesize}
			answers, err := c.Ask(ctx, req)
			return req.Result(answers), err
		})
	s.add(tool{"reply", "Answer a question now, or reply to a message.", writes},
		func(ctx context.Context, c *ops.Client, in struct {
			ID   int64  `json:"id"`
			Text string `json:"text"`
		}) (any, error) {
			return ops.Reply.Call(ctx, c, ops.ReplyRequest{ID: in.ID, Body: in.Text})
		})
	s.add(tool{"wait", "Wait until agents are done, need input or die. Returns their last messages.", reads | waits},
		func(ctx context.Context, c *ops.Client, in struct {
			Agents []string `json:"agents,omitempty" jsonschema:"default all"`
			Any    bool     `json:"any,omitempty" jsonschema:"return when the first has"`
			patience
		}) (any, error) {
			return c.WaitFor(ctx, ops.WaitRequest{Agent: cmp.Or(strings.Join(in.Agents, ","), "all"), Deadline: time.Now().Add(in.limit()), Drained: true}, in.Any)
		})
	s.add(tool{"attention", "Hold back your notices, or take them again.", writes},
		func(ctx context.Context, c *ops.Client, in struct {
			Mode string `json:"mode" jsonschema:"focus, away or back"`
		}) (any, error) {
			return ops.Attend.Call(ctx, c, ops.AttendRequest{Attention: agents.Attention(strings.TrimPrefix(in.Mode, "back"))})
		})
}

func (s server) addControl() {
	s.add(tool{"spawn", "Start agents. They keep their conversations and outlive you. Writers get a worktree.", writes},
		func(ctx context.Context, c *ops.Client, in struct {
			Agents []grid.Member `json:"agents"`
			Task   string        `json:"task,omitempty" jsonschema:"default yours"`
		}) (any, error) {
			if len(in.Agents) == 0 {
				return nil, errors.New(`agents is empty; give at least one, as in [{"spec": "codex"}]`)
			}
			return ops.Spawn.Call(ctx, c, ops.SpawnRequest{Into: ops.OwnWorkspace, Task: in.Task, Members: in.Agents})
		})
	s.add(tool{"read", "An agent's last message, or its screen.", reads},
		func(ctx context.Context, c *ops.Client, in struct {
			Agent  string `json:"agent"`
			Screen bool   `json:"screen,omitempty"`
			Lines  int    `json:"lines,omitempty" jsonschema:"of screen history"`
		}) (any, error) {
			return ops.Peek.Call(ctx, c, ops.PeekRequest{Agent: in.Agent, Result: !in.Screen && in.Lines == 0, Lines: cmp.Or(in.Lines, -1)})
		})
	s.add(tool{"kill", "End an agent that you started. Its work stays.", writes},
		func(ctx context.Context, c *ops.Client, in struct {
			Agent string `json:"agent"`
		}) (any, error) {
			return ops.Dismiss.Call(ctx, c, in.Agent)
		})
	s.add(tool{"integrate", "Merge into the integration branch: by default your commits, or outside amux your subagents'.", writes},
		func(ctx context.Context, c *ops.Client, in struct {
			Agents []string `json:"agents,omitempty"`
			All    bool     `json:"all,omitempty"`
			Task   string   `json:"task,omitempty"`
			DryRun bool     `json:"dry_run,omitempty"`
		}) (any, error) {
			return ops.Integrate.Call(ctx, c, ops.IntegrateRequest{Task: in.Task, Agents: in.Agents, All: in.All, DryRun: in.DryRun})
		})
}
