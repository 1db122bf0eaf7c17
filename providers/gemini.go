package providers

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"amux/agents"
)

var gemini = Provider{
	Name: "gemini", Package: "@google/gemini-cli", Tested: "0.72.0", Greets: true, EarlyBox: true,
	Keys: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY", "GOOGLE_GEMINI_BASE_URL"},
	Markers: []string{
		"GEMINI_CLI", "GEMINI_CLI_NO_RELAUNCH", "GEMINI_CLI_WORKTREE_HANDLED", "GEMINI_PROJECT_DIR", "GEMINI_PLANS_DIR", "GEMINI_CWD", "GEMINI_SESSION_ID",
	},
	Trusts:  geminiTrusts,
	Args:    geminiArgs,
	Command: geminiCommand,
	Read:    geminiRead,
	Disarm:  geminiDisarm,
	// After a paste it takes Enter as a new line until a 40 ms timer, a frame and that frame's effects have run.
	Lag:   Lag{Pause: 300 * time.Millisecond, Turns: 4},
	Erase: eraseByLine,
	// It restarts itself with the same arguments, as after its trust dialog, and would take the prompt twice.
	TypesFirst: true,
	NoEffort:   true,
}

const (
	geminiHomeVariable  = "GEMINI_CLI_HOME"
	geminiTrustVariable = "GEMINI_CLI_TRUSTED_FOLDERS_PATH"

	geminiExtension = "gemini/.gemini/extensions/amux/"
	geminiPolicy    = "gemini/.gemini/policies/amux.toml"
)

// geminiArgs gives the agent a home of its own, since no flag adds hooks. It holds links to the user's files.
func geminiArgs(_ context.Context, l Launch) ([]string, error) {
	resetTitle("gemini")
	home, err := usersOwn(geminiHomeVariable)
	if err != nil {
		return nil, err
	}
	if home = cmp.Or(home, os.Getenv("HOME")); l.Guest {
		if err := geminiSettleIn(); err != nil {
			return nil, err
		}
	}
	skills, err := l.skills()
	if err != nil {
		return nil, err
	}
	policy, err := toml.Marshal(struct {
		Rules []geminiRule `toml:"rule"`
	}{geminiRules(l, skills)})
	mode := map[agents.Access]string{agents.ReadOnly: "default", agents.Edit: "auto_edit", agents.Full: "yolo"}[l.Agent.Access]
	if l.guarded() {
		mode = "default"
	}
	return flags(nil, "--model", l.Agent.Model, "--approval-mode", mode, "--resume", l.Resume), errors.Join(
		err,
		geminiLink(home, l.path("gemini")),
		geminiTrust(l, home),
		l.write(geminiPolicy, policy),
		l.writeJSON(geminiExtension+"gemini-extension.json", geminiManifest{ownName, "1.0.0", "context.md", l.mcpServers()}),
		l.write(geminiExtension+"context.md", []byte("amux puts a backslash before each at sign in a message; read it without.")),
		geminiSkills(l, skills),
		geminiHooks(l),
		os.Setenv(geminiHomeVariable, l.path("gemini")))
}

type geminiManifest struct {
	Name    string               `json:"name"`
	Version string               `json:"version"`
	Context string               `json:"contextFileName"`
	Servers map[string]mcpServer `json:"mcpServers"`
}

// geminiSkills writes each skill for the model, and again as a command, since only commands have namespaces.
func geminiSkills(l Launch, skills []launchSkill) error {
	failed := errors.Join(l.writeFlat(geminiExtension+"skills", skills), os.RemoveAll(l.path(geminiExtension+"commands")))
	for _, s := range skills {
		if s.flat() == ownName {
			continue // an extension's skill is a command already, and this one has the right name
		}
		file := strings.Replace(geminiCommand(s.namespace, s.name), ":", "/", 1) + ".toml"
		command, err := toml.Marshal(map[string]string{"prompt": strings.ReplaceAll(s.prompt(), "$ARGUMENTS", "{{args}}")})
		failed = errors.Join(failed, err, l.write(geminiExtension+"commands"+file, command))
	}
	return failed
}

func geminiCommand(namespace, name string) string {
	if namespace == specKit {
		return flatCommand(namespace, name)
	}
	return claudeCommand(namespace, name)
}
