package mockmodel

import (
	"slices"
	"strings"
	"time"
)

// Provider names the API that a request came through.
type Provider string

// The providers behind Claude Code and Codex.
const (
	Anthropic Provider = "anthropic"
	OpenAI    Provider = "openai"
)

// Kind says why a CLI called the model.
type Kind string

const (
	// Prompt carries new user text. Only this kind is scripted.
	Prompt Kind = "prompt"
	// ToolResult continues a turn after a tool call.
	ToolResult Kind = "tool_result"
	// Side is housekeeping, such as a title or a summary. It may repeat a prompt.
	Side Kind = "side"
)

// Request is one call to the model. Text, Earlier, Context and Output cover
// only what came after the model last spoke; the history is in Body.
type Request struct {
	Time     time.Time
	Provider Provider
	Kind     Kind
	Session  string // Claude's session id or Codex's thread id
	Model    string
	Text     string   // the newest user text
	Earlier  []string // user texts before it: queued messages, prompts that failed
	Context  []string // what the CLI added: reminders, hook output, developer messages
	Output   string   // tool results, each ending in a newline
	Body     []byte
}

// Contains reports whether s is in the new part of the request. Counting the
// requests other than Side that contain a message counts its deliveries.
func (r Request) Contains(s string) bool {
	has := func(text string) bool { return strings.Contains(text, s) }
	return has(r.Text) || has(r.Output) || slices.ContainsFunc(r.Earlier, has) || slices.ContainsFunc(r.Context, has)
}

func (r *Request) addText(text string) {
	if r.Text != "" {
		r.Earlier = append(r.Earlier, r.Text)
	}
	r.Text = text
}

func (r *Request) addOutput(text string) {
	r.Output += strings.TrimSuffix(text, "\n") + "\n"
}
