package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"amux/agents"
	"amux/e2e/rig"
	"amux/events"
	"amux/ops"
)

// mcpHost drives `amux mcp` with a client of another SDK than the server's.
type mcpHost struct {
	*rig.Rig
	client *client.Client
	// leave closes the server's stdin, waits until it has exited, and returns all that it printed.
	leave func() string
}

// outsideHost starts a server as a CLI outside amux would.
func outsideHost(r *rig.Rig, flags ...string) mcpHost {
	r.T.Helper()
	return connectMCP(r, func(pipes string) func() rig.Result {
		ended := make(chan rig.Result, 1)
		go func() { ended <- r.Exec("", "sh", "-c", "exec amux mcp "+strings.Join(flags, " ")+" "+pipes) }()
		return func() rig.Result { return <-ended }
	})
}

// paneHost starts one as an agent's CLI would, with little of its environment and with the protocol of today's CLIs.
func paneHost(r *rig.Rig, a events.Agent) mcpHost {
	r.T.Helper()
	start := func(pipes string) func() rig.Result { return r.Start(a, `env -i PATH="$PATH" amux mcp `+pipes).Wait }
	return connectMCP(r, start, client.WithProtocolVersion("2025-06-18"))
}

func connectMCP(r *rig.Rig, start func(pipes string) (wait func() rig.Result), options ...client.ClientOption) mcpHost {
	r.T.Helper()
	name := filepath.Join(r.Root, agents.NewID())
	if err := errors.Join(syscall.Mkfifo(name+".in", 0o600), syscall.Mkfifo(name+".out", 0o600)); err != nil {
		r.T.Fatal(err)
	}
	wait := start(fmt.Sprintf("<%s.in >%[1]s.out", name))
	in, inErr := os.OpenFile(name+".in", os.O_WRONLY, 0)
	out, err := os.Open(name + ".out")
	if err = errors.Join(inErr, err); err != nil {
		r.T.Fatal(err)
	}
	// The client would skip a line that is not the protocol's, so every one is kept.
	var printed bytes.Buffer
	heard, tell := io.Pipe()
	var copying sync.WaitGroup
	copying.Go(func() {
		_, _ = io.Copy(tell, io.TeeReader(out, &printed))
		_ = errors.Join(tell.Close(), out.Close())
	})
	h := mcpHost{Rig: r, client: client.NewClient(transport.NewIO(heard, in, io.NopCloser(strings.NewReader(""))), options...)}
	h.leave = sync.OnceValue(func() string {
		_ = h.client.Close()
		copying.Go(func() { _, _ = io.Copy(io.Discard, heard) })
		if res := wait(); res != (rig.Result{}) {
			r.T.Errorf("the server ended with %+v", res)
		}
		copying.Wait()
		for line := range strings.Lines(printed.String()) {
			if !json.Valid([]byte(line)) || !strings.HasPrefix(line, `{"jsonrpc":"2.0"`) {
				r.T.Errorf("the server printed %q", line)
			}
		}
		return printed.String()
	})
	if err = h.client.Start(context.Background()); err == nil {
		_, err = h.client.Initialize(h.patient(), mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "host", Version: "1"}}})
	}
	if r.T.Cleanup(func() { h.leave() }); err != nil {
		r.T.Fatal(err)
	}
	return h
}

func (h mcpHost) patient() context.Context {
	ctx, cancel := context.WithTimeout(context.Background(), rig.Patience)
	h.T.Cleanup(cancel)
	return ctx
}

// try calls a tool. Out is its value, and Err its remarks or, with a code of 1, its error.
func (h mcpHost) try(ctx context.Context, tool, arguments string) rig.Result {
	res, err := h.client.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments), Meta: &mcp.Meta{ProgressToken: tool}}})
	if err != nil {
		return rig.Result{Err: err.Error(), Code: -1}
	}
	var texts []string
	for _, content := range res.Content {
		texts = append(texts, mcp.GetTextFromContent(content))
	}
	if res.IsError {
		return rig.Result{Err: strings.Join(texts, "\n"), Code: 1}
	}
	// A host may show its model nothing else, and Gemini CLI fails the call unless it is an object.
	if shown, _ := json.Marshal(res.StructuredContent); shown[0] != '{' || len(texts) > 1 && !bytes.Contains(shown, []byte(`"remarks":[`)) {
		h.T.Errorf("%s has the texts %q and the structured content %s", tool, texts, shown)
	}
	return rig.Result{Out: texts[0], Err: strings.Join(texts[1:], "\n")}
}

// call calls a tool, which must succeed, and returns its value.
func (h mcpHost) call(tool, format string, args ...any) string {
	h.T.Helper()
	res := h.try(h.patient(), tool, fmt.Sprintf(format, args...))
	h.Want(res, 0)
	return res.Out
}

func (h mcpHost) refused(want, tool, format string, args ...any) {
	h.T.Helper()
	h.Want(h.try(h.patient(), tool, fmt.Sprintf(format, args...)), 1, want)
}

func (h mcpHost) value[T any](tool, format string, args ...any) (value T) {
	h.T.Helper()
	if err := json.Unmarshal([]byte(h.call(tool, format, args...)), &value); err != nil {
		h.T.Fatal(err)
	}
	return value
}

func (h mcpHost) context() ops.ContextResult {
	h.T.Helper()
	return h.value[ops.ContextResult]("context", "{}")
}

func (h mcpHost) spawn(members string) []events.Agent {
	h.T.Helper()
	return h.value[[]events.Agent]("spawn", `{"agents": [%s]}`, members)
}
