package providers

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"

	"amux/agents"
)

func codexFile(name string) string {
	return filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), filepath.Join(os.Getenv("HOME"), ".codex")), name)
}

func codexTrusts(checkout string) bool {
	var settings struct {
		Projects map[string]struct {
			Level string `toml:"trust_level"`
		} `toml:"projects"`
	}
	data, _ := os.ReadFile(codexFile("config.toml"))
	return toml.Unmarshal(data, &settings) == nil && settings.Projects[checkout].Level == "trusted"
}

// inGuest sets Codex up where the guest is its sandbox. Its own needs rights that a container lacks, and blocks the socket to the host.
func (c *codexConfig) inGuest(l Launch) error {
	switch l.Agent.Access {
	case agents.ReadOnly:
		return errors.New("codex cannot be made read-only inside a guest; use --access edit, since it has a copy of its own")
	case agents.Edit:
		c.args = append(c.args, "--sandbox", "danger-full-access", "-a", "on-request")
	}
	c.set("features.shell_snapshot", false) // it would copy the key from the environment to a file
	if l.Trusted {
		c.set("projects", map[string]map[string]string{l.Agent.Dir: {"trust_level": "trusted"}})
	}
	return nil
}

// codexEndpoint is the settings that decide where Codex sends its key.
type codexEndpoint struct {
	Provider  string `toml:"model_provider"`
	URL       string `toml:"openai_base_url"`
	Providers map[string]struct {
		Login bool   `toml:"requires_openai_auth"`
		Key   string `toml:"env_key"`
	} `toml:"model_providers"`
}

// readCodexEndpoint lays those settings over each other as Codex does. A project's own cannot hold any.
// It reports false if it cannot read them, or if the model is a local one.
func readCodexEndpoint(command []string) (e codexEndpoint, ok bool) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.ParseErrorsAllowlist.UnknownFlags = true
	profile, overrides, local := flags.StringP("profile", "p", "", ""), flags.StringArrayP("config", "c", nil, ""), flags.Bool("oss", false, "")
	for short := range strings.SplitSeq("masCi", "") { // or a value joined to one would be read as more flags
		flags.StringP(short, short, "", "")
	}
	err := flags.Parse(command[1:])
	file := func(path string) {
		data, _ := os.ReadFile(path) // most are missing
		err = cmp.Or(err, toml.Unmarshal(data, &e))
	}
	file("/etc/codex/config.toml")
	if file(codexFile("config.toml")); *profile != "" {
		file(codexFile(*profile + ".config.toml"))
	}
	for _, setting := range *overrides {
		if key, value, _ := strings.Cut(setting, "="); toml.Unmarshal([]byte(setting), new(any)) != nil {
			setting = fmt.Sprintf("%s=%q", key, strings.TrimSpace(value)) // what is not TOML is taken as a string
		}
		err = cmp.Or(err, toml.Unmarshal([]byte(setting), &e))
	}
	return e, err == nil && !*local
}

// codexLogin passes the key on. A model provider that wants a login, as the built-in one does, takes it from a file alone,
// and any other takes it from the environment.
func codexLogin(command []string) ([]string, error) {
	variable := "OPENAI_API_KEY"
	if os.Getenv(variable) == "" {
		variable = "CODEX_API_KEY"
	}
	if os.Getenv(variable) == "" {
		return nil, nil
	}
	var c codexConfig
	e, known := readCodexEndpoint(command)
	switch _, noLogin := os.Stat(codexFile("auth.json")); {
	case noLogin == nil || !known:
	case e.Provider == "" || e.Provider == "openai":
		c.set("model_provider", ownName)
		c.set("model_providers."+ownName, struct {
			Name    string            `toml:"name"`
			URL     string            `toml:"base_url,omitempty"`
			Key     string            `toml:"env_key"`
			Headers map[string]string `toml:"env_http_headers"`
		}{"OpenAI", cmp.Or(e.URL, os.Getenv("OPENAI_BASE_URL")), variable, map[string]string{"OpenAI-Organization": "OPENAI_ORGANIZATION", "OpenAI-Project": "OPENAI_PROJECT"}})
	case e.Providers[e.Provider].Login && !strings.Contains(e.Provider, "."): // -c splits a key at every dot
		c.set("model_providers."+e.Provider+".requires_openai_auth", false)
		c.set("model_providers."+e.Provider+".env_key", cmp.Or(e.Providers[e.Provider].Key, variable))
	}
	return c.args, c.err
}
