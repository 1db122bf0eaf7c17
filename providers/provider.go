// Package providers knows each kind of agent CLI: how to launch it, what its hooks say,
// how to read its screen, and how to reach it without typing.
package providers

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"amux/agents"
	"amux/internal/proc"
	"amux/tmuxctl"
)

// Provider is one kind of CLI.
type Provider struct {
	Name string
	// Package is where npm has it, and Tested is the version whose screens and hooks amux knows.
	Package, Tested string
	// Greets means that it runs a hook at start-up, before any prompt.
	Greets bool
	// Count, if set, adds a line of its transcript to a tally.
	Count func(*Tally, []byte)
	// Markers are the variables, or with a final * the prefixes, that the CLI sets for its children.
	Markers []string
	// Keys start the variables that tell it which service to use, and as whom. A guest gets only these.
	Keys []string
	// Trusts, if set, reports whether the user has told it to trust a checkout, which its guest's clone then inherits.
	Trusts func(checkout string) bool
	// Login, if set, returns the arguments that make its command use those keys in a guest.
	Login func(command []string) ([]string, error)
	// Sandboxed means that below full access its commands reach amux through a channel.
	Sandboxed bool
	// Args prepares one launch, from inside its pane, and returns the CLI's arguments.
	Args func(context.Context, Launch) ([]string, error)
	// Command, if set, spells the command /namespace:name as this CLI takes it.
	Command func(namespace, name string) string
	// Read says what the CLI's pane shows.
	Read func(tmuxctl.Pane, Contact) Sight
	// Disarm, if set, escapes what would make the CLI attach a file when typed.
	Disarm func(text string) string
	// Inbox, if set, takes messages without typing.
	Inbox Inbox
	// Lag is set for a CLI that takes Enter only a while after a paste.
	Lag
	// Erase, if set, replaces the keys that empty its box.
	Erase string
	// EarlyBox means that it draws its box before it is ready, which it is only once it has greeted.
	EarlyBox bool
	// TypesFirst means that a first prompt is typed like any message, not passed to Args.
	TypesFirst bool
	// NoEffort means that it has no setting for reasoning effort.
	NoEffort bool
}

// Contact is what amux has learnt of a running CLI.
type Contact struct {
	Agent    agents.Agent
	Reporter proc.ID // the CLI's own process
	Session  string
	Inbox    string
	// Interrupted means that a person cut its last turn short.
	Interrupted bool
	// JustBusy means that it reported work a moment ago, which its screen may not show yet.
	JustBusy bool
}

// Inbox is a CLI's own way in.
type Inbox interface {
	// Open reports whether the text would be taken now, given how many went in the last minute.
	Open(c Contact, pane tmuxctl.Pane, text string, recent int) bool
	// Post hands a message over. The key names it for Recall.
	Post(ctx context.Context, c Contact, key, text string) error
	// Recall takes a message back, and reports whether it did so before the CLI read it.
	Recall(ctx context.Context, c Contact, key string) (bool, error)
}

// ErrRefused means that an inbox has surely not taken a message, so another route may.
var ErrRefused = errors.New("the CLI's inbox refused it")

// All lists the providers.
func All() []*Provider { return []*Provider{&claude, &codex, &gemini, &opencode, &pi} }

// Named returns the provider of that name, or nil.
func Named(name string) *Provider {
	all := All()
	if i := slices.IndexFunc(all, func(p *Provider) bool { return p.Name == name }); i >= 0 {
		return all[i]
	}
	return nil
}

// Program splits a shell command after its program word, passing over leading assignments.
func Program(command string) (head, program, rest string) {
	rest = command
	for {
		rest = strings.TrimLeft(rest, " \t\n")
		end := strings.IndexAny(rest+" ", " \t\n;|&<>")
		if name, _, assigns := strings.Cut(rest[:end], "="); !assigns || strings.Contains(name, "/") || strings.ContainsAny(rest[:end], `"'\$`+"`") {
			return command[:len(command)-len(rest)], rest[:end], rest[end:]
		}
		rest = rest[end:]
	}
}

// Starting returns the provider that a shell command starts with, or nil.
func Starting(command string) *Provider {
	_, program, _ := Program(command)
	return Named(filepath.Base(program))
}

// IsMarker reports whether a variable tells a CLI that it runs inside another.
func IsMarker(name string) bool {
	for _, p := range All() {
		for _, marker := range p.Markers {
			if prefix, wild := strings.CutSuffix(marker, "*"); name == marker || wild && strings.HasPrefix(name, prefix) {
				return true
			}
		}
	}
	return false
}
