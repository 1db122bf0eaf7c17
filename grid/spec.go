// Package grid creates, ends and restores grids of agents.
package grid

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode"

	"amux/agents"
	"amux/internal/config"
	"amux/providers"
)

// The limits of one spawn.
const (
	MaxCount   = 64
	MaxPanes   = 256
	maxCommand = 100_000 // it becomes one argument of sh, and Linux allows 128 KiB
)

// Spec is one -a argument: AGENT[@MODEL][/EFFORT][:COUNT].
type Spec struct {
	Command       string // a provider's name, or a shell command
	Provider      string // also set for a command that starts with one
	Model, Effort string
	Count         int  // 0 if not given
	Configured    bool // Command names a provider that is not an adapter's own name
	Access        agents.Access

	Name, Role, Prompt string
	Guarded            bool
	// Beside, if set, is whose directory and branch it shares.
	Beside *agents.Agent
}

func (s Spec) ownsBranch() bool { return s.Beside == nil }

// Raw reports whether the spec is a shell command.
func (s Spec) Raw() bool { return s.Command != s.Provider && !s.Configured }

// ParseSpec reads a spec.
func ParseSpec(arg string, c config.Config) (Spec, error) {
	s, err := parseSpec(strings.TrimSpace(arg), c)
	if err != nil {
		return Spec{}, fmt.Errorf("bad agent %.80q: %w; the form is AGENT[@MODEL][/EFFORT][:COUNT], as in claude@opus/high:2", arg, err)
	}
	return expand(s, c)
}

func parseSpec(arg string, c config.Config) (s Spec, err error) {
	if s.Command, s.Count, err = cutCount(arg); err != nil {
		return s, err
	}
	switch {
	case s.Command == "":
		return s, errors.New("it names no agent")
	case len(s.Command) > maxCommand || strings.ContainsRune(s.Command, 0):
		return s, fmt.Errorf("a command is text of at most %d bytes", maxCommand)
	}
	cut := strings.IndexAny(s.Command+"/", "@/:")
	recipe, known := providers.RecipeFor(c, s.Command[:cut])
	if !known && c.Profiles[s.Command[:cut]] == nil {
		if p := providers.Starting(s.Command); p != nil {
			s.Provider = p.Name
		}
		return s, nil
	}

	rest := s.Command[cut:]
	if strings.HasPrefix(rest, ":") {
		return s, errors.New("the count goes last, once")
	}
	s.Command = recipe.Name
	if recipe.Adapted != nil {
		s.Provider = recipe.Adapted.Name
	}
	s.Configured = s.Command != s.Provider
	if model, ok := strings.CutPrefix(rest, "@"); ok {
		if s.Model, rest, err = cutModel(model); err != nil {
			return s, err
		}
	}
	if rest == "" {
		return s, nil
	}
	var ok bool
	if s.Effort, ok = strings.CutPrefix(rest, "/"); !ok || strings.ContainsAny(s.Effort, "@/:]") {
		return s, errors.New("a model id that holds @, / or : goes in brackets, as in @[openai/gpt-5]")
	}
	return s, checkWord("effort", s.Effort)
}

func cutCount(arg string) (command string, count int, err error) {
	command, suffix, found := strings.CutLast(arg, ":")
	if !found {
		return arg, 0, nil
	}
	if n, err := strconv.Atoi(suffix); err == nil && n >= 1 && n <= MaxCount && suffix[0] != '+' {
		return strings.TrimSpace(command), n, nil
	}
	if strings.ContainsFunc(arg, unicode.IsSpace) || strings.ContainsAny(suffix, "/]") {
		return arg, 0, nil // the colon is part of a command, a path or a model id
	}
	return "", 0, fmt.Errorf("the count must be 1 to %d", MaxCount)
}

func cutModel(s string) (model, rest string, err error) {
	if inner, bracketed := strings.CutPrefix(s, "["); bracketed {
		var closed bool
		if model, rest, closed = strings.CutLast(inner, "]"); !closed {
			return "", "", errors.New("the [ is not closed")
		}
	} else if end := strings.IndexAny(s, "@/:"); end >= 0 {
		model, rest = s[:end], s[end:]
	} else {
		model = s
	}
	return model, rest, checkWord("model", model)
}

// checkWord keeps a value from being read as a flag of the CLI's.
func checkWord(what, value string) error {
	switch {
	case value == "":
		return fmt.Errorf("the %s is empty", what)
	case value[0] == '-' || strings.ContainsFunc(value, unicode.IsSpace):
		return fmt.Errorf("the %s must be one word that does not start with -", what)
	}
	return nil
}
