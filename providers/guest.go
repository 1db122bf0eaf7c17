package providers

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"amux/agents"
)

// keyPrefixes start the variables that tell each CLI which service to use, and as whom. A guest gets only these.
var keyPrefixes = map[string][]string{
	"claude":   {"ANTHROPIC_", "CLAUDE_CODE_", "DISABLE_AUTOUPDATER"},
	"codex":    {"OPENAI_", "CODEX_API_KEY"},
	"gemini":   {"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL"},
	"opencode": {"ANTHROPIC_", "OPENAI_", "GEMINI_API_KEY", "OPENROUTER_API_KEY", "OPENCODE_API_KEY"},
	"pi":       {"ANTHROPIC_", "OPENAI_", "GEMINI_API_KEY", "OPENROUTER_API_KEY"},
}

// Keys picks a provider's variables out of an environment.
func Keys(provider string, env []string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(v string) bool {
		return !slices.ContainsFunc(keyPrefixes[provider], func(prefix string) bool { return strings.HasPrefix(v, prefix) })
	})
}

// Trusts reports whether the user has told a CLI on this machine to trust a repository.
func Trusts(provider, checkout string) bool {
	var settings struct {
		Projects map[string]struct {
			Accepted bool   `json:"hasTrustDialogAccepted" toml:"-"`
			Level    string `json:"-" toml:"trust_level"`
		} `json:"projects" toml:"projects"`
	}
	// A file that cannot be read grants nothing.
	switch home := os.Getenv("HOME"); provider {
	case claude.Name:
		data, _ := os.ReadFile(filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home), ".claude.json"))
		_ = json.Unmarshal(data, &settings)
	case codex.Name:
		data, _ := os.ReadFile(filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "config.toml"))
		_ = toml.Unmarshal(data, &settings)
	}
	return settings.Projects[checkout].Accepted || settings.Projects[checkout].Level == "trusted"
}

// seed writes a file in a guest's home unless the image has one.
func seed(name string, value any) error {
	path := filepath.Join(os.Getenv("HOME"), name)
	data, err := json.Marshal(value)
	if _, missing := os.Stat(path); missing == nil || err != nil {
		return err
	}
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, data, 0o600))
}

// claudeSettleIn spares a guest's new home the first-run questions that the user's key and trust have answered.
func claudeSettleIn(l Launch) error {
	type project struct {
		Trusted bool `json:"hasTrustDialogAccepted"`
	}
	var state struct {
		Onboarded bool               `json:"hasCompletedOnboarding"`
		Projects  map[string]project `json:"projects"`
		Keys      struct {
			Approved []string `json:"approved"`
		} `json:"customApiKeyResponses"`
	}
	key := os.Getenv("ANTHROPIC_API_KEY")
	state.Onboarded = key+os.Getenv("ANTHROPIC_AUTH_TOKEN")+os.Getenv("CLAUDE_CODE_OAUTH_TOKEN") != ""
	state.Projects, state.Keys.Approved = map[string]project{l.Agent.Dir: {l.Trusted}}, []string{key[max(0, len(key)-20):]}
	return seed(".claude.json", state)
}

// inGuest sets Codex up where the guest is its sandbox. Its own needs rights that a container lacks, and blocks the socket to the host.
func (c *codexConfig) inGuest(l Launch) error {
	switch l.Agent.Access {
	case agents.ReadOnly:
		return errors.New("codex cannot be made read-only inside a guest; use --access edit, since it has a copy of its own")
	case agents.Edit:
		c.args = append(c.args, "--sandbox", "danger-full-access", "-a", "on-request")
	}
	if l.Trusted {
		c.set("projects", map[string]map[string]string{l.Agent.Dir: {"trust_level": "trusted"}})
	}
	if key := os.Getenv("OPENAI_API_KEY"); key != "" {
		return seed(".codex/auth.json", map[string]string{"OPENAI_API_KEY": key})
	}
	return nil
}
