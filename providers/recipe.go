package providers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"amux/agents"
	"amux/internal/config"
)

// launchOnly is the CLIs that amux can start but not read. Their flags are from their documentation, and were never run.
func launchOnly() map[string]config.Provider {
	model, effort, prompt := []string{"--model", "{model}"}, []string{"--effort", "{effort}"}, []string{"-i", "{prompt}"}
	return map[string]config.Provider{
		"copilot": {Command: []string{"copilot"}, ModelFlags: model, EffortFlags: effort, PromptFlags: prompt, FullFlags: []string{"--yolo"}},
		"cursor":  {Command: []string{"cursor-agent"}, ModelFlags: model, PromptFlags: []string{"{prompt}"}, FullFlags: []string{"--force"}},
		"antigravity": {
			Command: []string{"agy"}, ModelFlags: model, EffortFlags: effort, PromptFlags: prompt, FullFlags: []string{"--dangerously-skip-permissions"},
		},
	}
}

// Recipe is how to start a named CLI: its data, from amux or the user's config, and its adapter if it has one.
type Recipe struct {
	Name string
	config.Provider
	Adapted *Provider
}

// Recipes lists every provider that a spec can name, the adapted ones first.
func Recipes(c config.Config) (all []Recipe) {
	var names []string
	for _, p := range All() {
		names = append(names, p.Name)
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(launchOnly())), slices.Sorted(maps.Keys(c.Providers))) {
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	for _, name := range names {
		r, _ := RecipeFor(c, name)
		all = append(all, r)
	}
	return all
}

// RecipeFor returns the provider of that name, with the user's adjustments.
func RecipeFor(c config.Config, name string) (Recipe, bool) {
	data, listed := launchOnly()[name]
	own := c.Providers[name]
	if own != nil {
		pick := func(mine, standard []string) []string {
			if mine != nil {
				return mine
			}
			return standard
		}
		data = config.Provider{
			Adapter: own.Adapter, Env: own.Env, Command: pick(own.Command, data.Command),
			ModelFlags: pick(own.ModelFlags, data.ModelFlags), EffortFlags: pick(own.EffortFlags, data.EffortFlags),
			PromptFlags: pick(own.PromptFlags, data.PromptFlags), ResumeFlags: own.ResumeFlags,
			ReadOnlyFlags: own.ReadOnlyFlags, FullFlags: pick(own.FullFlags, data.FullFlags),
		}
	}
	r := Recipe{Name: name, Provider: data, Adapted: Named(cmp.Or(data.Adapter, name))}
	if r.Command == nil {
		r.Command = []string{cmp.Or(data.Adapter, name)}
	}
	r.Command = slices.Clone(r.Command)
	for i, word := range r.Command {
		r.Command[i] = atHome(word)
	}
	return r, listed || own != nil || r.Adapted != nil
}

// atHome reads a leading ~/ as a shell would.
func atHome(word string) string {
	if rest, ok := strings.CutPrefix(word, "~/"); ok {
		return os.Getenv("HOME") + "/" + rest
	}
	return word
}

// Grant is the access that the CLI will really have when asked for a level, with this model and effort.
// It fails where the CLI has no flag for what was asked.
func (r Recipe) Grant(access agents.Access, model, effort string) (agents.Access, error) {
	missing := ""
	switch {
	case r.Adapted != nil && (effort == "" || !r.Adapted.NoEffort || r.EffortFlags != nil):
		return access, nil
	case model != "" && r.ModelFlags == nil && r.Adapted == nil:
		missing = "model_flags"
	case effort != "" && r.EffortFlags == nil:
		missing = "effort_flags"
	case access == agents.ReadOnly && r.ReadOnlyFlags == nil:
		missing = "read_only_flags"
	case access == agents.Full && r.FullFlags == nil:
		missing = "full_flags"
	case access == agents.Edit:
		return agents.Inherit, nil
	default:
		return access, nil
	}
	return "", fmt.Errorf("amux does not know how to ask %s for that; leave it out, or set providers.%[1]s.%s in the config", r.Name, missing)
}

// TakesPrompt reports whether the first prompt can go on the command line.
func (r Recipe) TakesPrompt() bool {
	return len(r.PromptFlags) > 0 || r.Adapted != nil && r.PromptFlags == nil && !r.Adapted.TypesFirst
}

// Arguments prepares one launch and returns what follows the command. Flags from the config replace the adapter's own.
func (r Recipe) Arguments(ctx context.Context, l Launch) ([]string, error) {
	for name, value := range r.Env {
		if err := errors.Join(os.Setenv(name, atHome(value)), os.Unsetenv(usersPrefix+name)); err != nil {
			return nil, fmt.Errorf("providers.%s.env: %q: %w", r.Name, name, err)
		}
	}
	fill := func(flags []string, placeholder string, value *string) (filled []string) {
		if flags == nil || *value == "" {
			return nil
		}
		for _, flag := range flags {
			filled = append(filled, strings.ReplaceAll(flag, placeholder, *value))
		}
		*value = ""
		return filled
	}
	args := slices.Concat(fill(r.ModelFlags, "{model}", &l.Agent.Model), fill(r.EffortFlags, "{effort}", &l.Agent.Effort),
		map[agents.Access][]string{agents.ReadOnly: r.ReadOnlyFlags, agents.Full: r.FullFlags}[l.Agent.Access])
	if l.Restored && !strings.Contains(strings.Join(r.ResumeFlags, " "), "{session}") && r.ResumeFlags != nil {
		l.Resume = "latest" // flags such as --continue need no id
	}
	last := slices.Concat(fill(r.ResumeFlags, "{session}", &l.Resume), fill(r.PromptFlags, "{prompt}", &l.Prompt))
	if r.Adapted != nil {
		own, err := r.Adapted.Args(ctx, l)
		if err != nil {
			return nil, fmt.Errorf("prepare %s: %w", r.Name, err)
		}
		args = append(args, own...)
	}
	return append(args, last...), nil
}
