// Package mcp offers amux's operations as the tools of an MCP server. A tool calls what its command calls, and returns what --json prints.
package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"amux/ops"
)

// heartbeat is how often a long call reports progress, which keeps a host from timing it out.
const heartbeat = 5 * time.Second

const instructions = "amux runs a team of coding agents in tmux, each in its own git worktree. Call context first. " +
	"To delegate: spawn, then ask or wait; integrate merges their commits. " +
	"Where a text names an amux command, call the tool of that name; `amux ctx` is context."

type server struct {
	*mcp.Server
	client *ops.Client
	host   ops.Host
}

// Serve answers on stdin and stdout until the host leaves.
func Serve(ctx context.Context, client *ops.Client, host ops.Host, version string) error {
	s := server{mcp.NewServer(&mcp.Implementation{Name: "amux", Version: version}, &mcp.ServerOptions{Instructions: instructions}), client, host}
	s.addTools()
	if err := s.Run(ctx, &mcp.StdioTransport{}); !errors.Is(err, io.EOF) && ctx.Err() == nil {
		return err
	}
	return nil
}

// tool is the part of a tool that is not its arguments.
type tool struct {
	name, description string
	traits            trait
}

type trait int

const (
	writes trait = 0
	reads  trait = 1 // it changes nothing
	waits  trait = 2 // what it says on the way is progress, and out of date in its result
)

func (s server) add[In any](t tool, run func(context.Context, *ops.Client, In) (any, error)) {
	spec := &mcp.Tool{Name: t.name, Description: t.description}
	if t.traits&reads != 0 {
		spec.Annotations = &mcp.ToolAnnotations{ReadOnlyHint: true}
	}
	mcp.AddTool(s.Server, spec, func(ctx context.Context, req *mcp.CallToolRequest, in In) (*mcp.CallToolResult, any, error) {
		said := &remarks{ctx: ctx, req: req}
		defer said.beat()()
		host := s.host
		if info := req.ClientInfo(); info != nil {
			host.Program = info.Name
		}
		client, err := s.client.ForMCP(ctx, host, said.say)
		if err != nil {
			return nil, nil, err
		}
		value, err := run(ctx, client, in)
		if err != nil {
			return nil, nil, err
		}
		lines := said.all()
		if t.traits&waits != 0 {
			lines = nil
		}
		res, err := result(value, lines)
		return res, nil, err
	})
}

// result holds the value's JSON, and then what the command would have said on stderr.
func result(value any, said []string) (*mcp.CallToolResult, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return nil, err
	}
	data := bytes.TrimSpace(out.Bytes())
	res := &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(data)}}}
	for _, line := range said {
		res.Content = append(res.Content, &mcp.TextContent{Text: "amux: " + line})
	}
	// Some hosts show a model only the structured part, so it must hold the remarks too.
	// It must be an object, and given none, Gemini CLI takes the first text for it and rejects a list.
	res.StructuredContent = json.RawMessage(data)
	if data[0] != '{' || len(said) > 0 {
		res.StructuredContent = struct {
			Result  json.RawMessage `json:"result"`
			Remarks []string        `json:"remarks,omitempty"`
		}{data, said}
	}
	return res, nil
}

// remarks gathers what an operation says, and reports it as progress.
type remarks struct {
	ctx   context.Context
	req   *mcp.CallToolRequest
	mu    sync.Mutex
	lines []string
	steps float64
}

func (r *remarks) say(line string) {
	const most = 10
	r.mu.Lock()
	r.lines = append(r.lines[max(0, len(r.lines)-most+1):], line)
	r.mu.Unlock()
	r.progress(line)
}

func (r *remarks) all() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lines
}

func (r *remarks) progress(message string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if token := r.req.Params.GetProgressToken(); token != nil {
		r.steps++
		_ = r.req.Session.NotifyProgress(r.ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: r.steps, Message: message}) // the result matters, not this
	}
}

// beat reports progress until the returned function is called.
func (r *remarks) beat() (stop func()) {
	done := make(chan struct{})
	go func() {
		for pause := heartbeat / 5; ; pause = heartbeat {
			select {
			case <-time.After(pause):
				r.progress("still waiting")
			case <-done:
				return
			}
		}
	}()
	return func() { close(done) }
}
