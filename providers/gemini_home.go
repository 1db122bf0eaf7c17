package providers

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// geminiUnlinked is what amux adds to or writes, and the conversations with their index, which the CLI replaces by renaming.
var geminiUnlinked = []string{"extensions", "policies", "extensions/amux", "policies/amux.toml", "tmp", "history", "projects.json"}

func geminiLink(home, private string) error {
	names := []string{".env", ".agents"}
	for _, dir := range []string{"", "extensions", "policies"} {
		if err := os.MkdirAll(filepath.Join(private, ".gemini", dir), 0o700); err != nil {
			return err
		}
		entries, _ := os.ReadDir(filepath.Join(home, ".gemini", dir)) // the user may have none
		for _, entry := range entries {
			if name := filepath.Join(dir, entry.Name()); !slices.Contains(geminiUnlinked, name) {
				names = append(names, filepath.Join(".gemini", name))
			}
		}
	}
	for _, name := range names {
		if err := os.Symlink(filepath.Join(home, name), filepath.Join(private, name)); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return nil
}

// geminiTrust hands the CLI a copy of the user's answers with the agent's directory added, if they trust the repository.
// --skip-trust would be passed on to every Gemini CLI that the agent starts, wherever it runs.
func geminiTrust(l Launch, home string) error {
	path, err := usersOwn(geminiTrustVariable)
	answers, rules := geminiTrustRules(path, home)
	if err != nil || !l.inheritsTrust(rules) {
		return err
	}
	answers[l.Agent.Dir] = "TRUST_FOLDER"
	return errors.Join(l.writeJSON("trust.json", answers), os.Setenv(geminiTrustVariable, l.path("trust.json")))
}

// geminiTrustRules reads the user's answers from a file, or with none named from their home.
func geminiTrustRules(path, home string) (answers map[string]string, rules []trustRule) {
	answers = map[string]string{}
	for dir, answer := range readTrust[string](cmp.Or(path, filepath.Join(home, ".gemini/trustedFolders.json"))) {
		if answers[dir] = answer; answer == "TRUST_PARENT" {
			dir = filepath.Dir(dir)
		}
		rules = append(rules, trustRule{dir, answer == "TRUST_FOLDER" || answer == "TRUST_PARENT"})
	}
	return answers, rules
}

func geminiTrusts(checkout string) bool {
	path, pathErr := usersOwn(geminiTrustVariable)
	home, homeErr := usersOwn(geminiHomeVariable)
	_, rules := geminiTrustRules(path, cmp.Or(home, os.Getenv("HOME")))
	return pathErr == nil && homeErr == nil && closestRule(rules, checkout).Trusted
}

// geminiSettleIn has a guest's new home use the key that it was given, where it would ask how to log in.
func geminiSettleIn() error {
	if os.Getenv("GEMINI_API_KEY") == "" {
		return nil
	}
	return seed(".gemini/settings.json", json.RawMessage(`{"security":{"auth":{"selectedType":"gemini-api-key"}},"general":{"enableAutoUpdate":false}}`))
}
