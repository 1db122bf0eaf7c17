package providers

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
)

type claudeProject struct {
	Trusted bool `json:"hasTrustDialogAccepted"`
}

func claudeTrusts(checkout string) bool {
	var state struct{ Projects map[string]claudeProject }
	data, _ := os.ReadFile(filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), os.Getenv("HOME")), ".claude.json"))
	return json.Unmarshal(data, &state) == nil && state.Projects[checkout].Trusted
}

// claudeSettleIn spares a guest's new home the first-run questions that the user's key and trust have answered.
func claudeSettleIn(l Launch) error {
	var state struct {
		Onboarded bool                     `json:"hasCompletedOnboarding"`
		Projects  map[string]claudeProject `json:"projects"`
		Keys      struct {
			Approved []string `json:"approved"`
		} `json:"customApiKeyResponses"`
	}
	key := os.Getenv("ANTHROPIC_API_KEY")
	state.Onboarded = key+os.Getenv("ANTHROPIC_AUTH_TOKEN")+os.Getenv("CLAUDE_CODE_OAUTH_TOKEN") != ""
	state.Projects, state.Keys.Approved = map[string]claudeProject{l.Agent.Dir: {l.Trusted}}, []string{key[max(0, len(key)-20):]}
	return seed(".claude.json", state)
}
