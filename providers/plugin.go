package providers

import (
	_ "embed"
	"encoding/json"

	"amux/agents"
	"amux/skill"
)

//go:embed plugin.js
var pluginPrelude string

// writePlugin writes a JavaScript plugin, which finds its launch in the constant amux, and the skill.
func (l Launch) writePlugin(name, source string) error {
	launch, err := json.Marshal(struct {
		Program  string        `json:"program"`
		Dir      string        `json:"dir"`
		Worktree string        `json:"worktree"`
		Access   agents.Access `json:"access"`
		Effort   string        `json:"effort"`
		Unasked  []string      `json:"unasked"`
	}{l.Amux, l.path(""), l.Agent.Worktree, l.Agent.Access, l.Agent.Effort, unasked(l.Agent.Access)})
	if err != nil {
		return err
	}
	for name, text := range map[string]string{
		name:                   "const amux = " + string(launch) + ";\n" + pluginPrelude + source,
		"briefing.md":          skill.Pointer(),
		"skills/amux/SKILL.md": skill.File,
	} {
		if err := l.write(name, []byte(text)); err != nil {
			return err
		}
	}
	return nil
}
