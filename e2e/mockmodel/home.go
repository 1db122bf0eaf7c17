package mockmodel

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	// Claude Code remembers an approved key by its last 20 characters.
	keyTail = "00000000000000000000"
	apiKey  = "sk-ant-mock-" + keyTail

	claudeFile = ".claude.json"
	codexFile  = ".codex/config.toml"

	claudeConfig = `{
  "hasCompletedOnboarding": true,
  "theme": "dark",
  "customApiKeyResponses": {"approved": ["` + keyTail + `"], "rejected": []}
}
`
	codexConfig = `model_provider = "mock"

[analytics]
enabled = false

[model_providers.mock]
name = "mock"
base_url = "%s/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`
)

// Home makes dir the home of a user who has set up all the CLIs to use server and
// trusts no directory. It returns their environment, less PATH and TERM.
func Home(dir string, server *Server) (env []string, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	for _, sub := range []string{".claude", ".codex", "tmp"} {
		if err := os.MkdirAll(filepath.Join(dir, sub), 0o700); err != nil {
			return nil, err
		}
	}
	for _, file := range []struct{ name, text string }{
		{claudeFile, claudeConfig},
		{codexFile, fmt.Sprintf(codexConfig, server.URL)},
	} {
		// O_EXCL keeps a wrong dir from costing someone their real settings.
		if err := writeFile(filepath.Join(dir, file.name), os.O_CREATE|os.O_EXCL, file.text); err != nil {
			return nil, err
		}
	}
	if env, err = otherHomes(dir, server); err != nil {
		return nil, err
	}
	return append(env,
		"HOME="+dir,
		"LANG=C.UTF-8",
		"ANTHROPIC_BASE_URL="+server.URL,
		"ANTHROPIC_API_KEY="+apiKey,
		"DISABLE_AUTOUPDATER=1",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
		"CLAUDE_CODE_MAX_RETRIES=0",
		"CODEX_HOME="+filepath.Join(dir, ".codex"),
		// Codex creates no helper binaries when CODEX_HOME is under the temporary directory.
		"TMPDIR="+filepath.Join(dir, "tmp"),
	), nil
}

// Trust records that the user of home accepted repo in the CLIs' trust
// dialogs. Linked worktrees inherit that. Call it while no CLI is running.
func Trust(home, repo string) error {
	repo, err := filepath.Abs(repo)
	if err != nil {
		return err
	}
	if repo, err = filepath.EvalSymlinks(repo); err != nil {
		return err
	}
	if err := trustInClaude(filepath.Join(home, claudeFile), repo); err != nil {
		return err
	}
	if err := trustInOthers(home, repo); err != nil {
		return err
	}
	return trustInCodex(filepath.Join(home, codexFile), repo)
}

func trustInClaude(path, repo string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	data, err = setJSON(data, []string{"projects", repo, "hasTrustDialogAccepted"}, json.RawMessage("true"))
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return writeFile(path, os.O_TRUNC, string(data))
}

// setJSON sets a nested key and keeps whatever else the CLI has stored.
func setJSON(doc json.RawMessage, keys []string, value json.RawMessage) (json.RawMessage, error) {
	if len(keys) == 0 {
		return value, nil
	}
	object := map[string]json.RawMessage{}
	if doc != nil {
		if err := json.Unmarshal(doc, &object); err != nil {
			return nil, err
		}
	}
	child, err := setJSON(object[keys[0]], keys[1:], value)
	if err != nil {
		return nil, err
	}
	object[keys[0]] = child
	return json.Marshal(object)
}

func trustInCodex(path, repo string) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	// A JSON string is also a TOML string. A table given twice is fatal to Codex.
	table := fmt.Sprintf("\n[projects.%s]\ntrust_level = \"trusted\"\n", encode(repo))
	if strings.Contains(string(data), table) {
		return nil
	}
	return writeFile(path, os.O_APPEND, table)
}

func writeFile(path string, flag int, text string) error {
	f, err := os.OpenFile(path, os.O_WRONLY|flag, 0o600)
	if err != nil {
		return err
	}
	if _, err := f.WriteString(text); err != nil {
		_ = f.Close()
		return err
	}
	return f.Close()
}
