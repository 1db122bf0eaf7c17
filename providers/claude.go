package providers

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"amux/agents"
	"amux/internal/files"
	"amux/internal/proc"
	"amux/skill"
	"amux/tmuxctl"
)

var claude = Provider{
	Name: "claude", Package: "@anthropic-ai/claude-code", Tested: "2.1.361", Greets: true, Count: claudeCount,
	Keys:   []string{"ANTHROPIC_", "CLAUDE_CODE_", "DISABLE_AUTOUPDATER"},
	Trusts: claudeTrusts,
	Markers: []string{
		"CLAUDECODE", "AI_AGENT", "CLAUDE_PID", "CLAUDE_EFFORT", "CLAUDE_PROJECT_DIR", "CLAUDE_ENV_FILE", "CLAUDE_PLUGIN_ROOT",
		"CLAUDE_CODE_ENTRYPOINT", "CLAUDE_CODE_EXECPATH", "CLAUDE_CODE_SSE_PORT", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_SESSION_ATTENDED",
		"CLAUDE_CODE_CHILD_*", "CLAUDE_CODE_MESSAGING_*", "CLAUDE_CODE_PERSONS_*", "CLAUDE_CODE_STARTER_*",
	},
	Args:    claudeArgs,
	Command: claudeCommand,
	Read:    claudeRead,
	Disarm:  claudeDisarm,
	Inbox:   claudeInbox{},
}

var claudeEvents = []string{
	"SessionStart", "SessionEnd", "UserPromptSubmit", "PreToolUse", "PostToolUse", "PostToolUseFailure",
	"PermissionRequest", "Notification", "Stop", "StopFailure", "Interrupt", "PreCompact", "PostCompact",
}

type claudeSettings struct {
	// The agent view starts a daemon that outlives the pane.
	DisableAgentView bool `json:"disableAgentView"`
	Permissions      struct {
		Allow []string `json:"allow,omitempty"`
		Ask   []string `json:"ask,omitempty"`
		Deny  []string `json:"deny,omitempty"`
	} `json:"permissions,omitzero"`
}

func claudeArgs(_ context.Context, l Launch) ([]string, error) {
	if l.Guest {
		if err := claudeSettleIn(l); err != nil {
			return nil, err
		}
	}
	// Hooks go in a plugin: there an event that this version lacks is ignored, while in settings it blocks start-up.
	var plugin struct {
		Hooks map[string][]hookGroup `json:"hooks"`
	}
	plugin.Hooks = map[string][]hookGroup{}
	for _, event := range claudeEvents {
		plugin.Hooks[event] = []hookGroup{{Hooks: []hook{{Type: "command", Command: l.Amux, Args: []string{"event", "emit"}, Timeout: hookTimeout}}}}
	}

	skills, err := l.skills()
	// A plugin's name is the namespace of its skills.
	var args []string
	for _, s := range skills {
		dir := "plugin"
		if s.namespace != ownName {
			dir += "-" + s.namespace
		}
		if !slices.Contains(args, l.path(dir)) {
			args = append(args, "--plugin-dir", l.path(dir))
			err = errors.Join(err, l.writeJSON(dir+"/.claude-plugin/plugin.json", map[string]string{"name": s.namespace}))
		}
		err = errors.Join(err, l.writeSkill(s, dir+"/skills", s.name))
	}
	settings, mode := claudeAccess(l, skills)
	// --mcp-config takes a list, so another flag must follow it.
	args = flags(args, "--mcp-config", l.path("mcp.json"), "--settings", l.path("settings.json"), "--name", l.Agent.Name,
		"--model", l.Agent.Model, "--effort", l.Agent.Effort, "--permission-mode", mode, "--resume", l.Resume, "--", l.Prompt)
	return args, errors.Join(err,
		l.writeJSON("plugin/hooks/hooks.json", plugin),
		l.writeJSON("mcp.json", map[string]map[string]mcpServer{"mcpServers": l.mcpServers()}),
		l.writeJSON("settings.json", settings))
}

func claudeAccess(l Launch, skills []launchSkill) (settings claudeSettings, mode string) {
	settings.DisableAgentView = true
	rules, editors := &settings.Permissions, []string{"Edit", "Write", "NotebookEdit"}
	rules.Allow = []string{"mcp__" + ownName}
	if l.confined() {
		for _, s := range skills {
			rules.Allow = append(rules.Allow, "Skill("+s.namespace+":"+s.name+")")
		}
		for _, name := range skill.Commands {
			rules.Allow = append(rules.Allow, "Bash(amux "+name+" *)")
		}
	}
	switch l.Agent.Access {
	case agents.ReadOnly:
		// Plan mode would forbid notes and messages, and end every turn in a dialog.
		mode, rules.Deny = "dontAsk", editors
	case agents.Edit:
		mode = "acceptEdits"
		for _, command := range committers {
			rules.Allow = append(rules.Allow, "Bash("+command+" *)")
		}
	case agents.Full:
		mode = "bypassPermissions"
	}
	if l.guarded() {
		mode, rules.Ask = "manual", editors
	}
	return settings, mode
}

// claudeDialogs serve while the CLI keeps no status file, as at start-up.
var claudeDialogs = []dialog{
	{"trust this", "trust dialog"}, {"one you trust", "trust dialog"}, {"you trust the files", "trust dialog"},
	{"yes, i accept", "bypass-permissions dialog"},
	{"do you want to use this api key", "API key dialog"},
	{"select login method", "login dialog"}, {"choose the text style", "first-run dialog"},
	{"tab to amend", PermissionDialog}, {"type something", "question dialog"},
	{"esc to cancel", "dialog"}, {"enter to confirm", "dialog"},
}

// History and menus use an ordinary space.
const claudePrompt, claudeShellPrompt = "❯\u00a0", "!\u00a0"

func claudeRead(pane tmuxctl.Pane, c Contact) Sight {
	return claudeSight(newScreen(pane.Screen), claudeStatusOf(cmp.Or(c.Reporter.PID(), pane.PID)))
}

func claudeSight(s screen, status claudeStatus) (sight Sight) {
	b, found := s.findBox(claudePrompt, claudeShellPrompt)
	if found {
		sight = s.look(b, claudePrompt)
	}
	switch {
	case status.Status == "waiting":
		// The box can show under a dialog, when text was typed into it.
		sight.State, sight.Dialog = agents.NeedsInput, status.dialog()
	case !found && status.Status == "":
		if sight.Dialog = s.findDialog(claudeDialogs); sight.Dialog != "" {
			sight.State = agents.NeedsInput
		}
	case found && strings.Contains(s.below(b), "esc to int"): // a narrow pane cuts the rest, and a narrower one all of it
		sight.State = agents.Busy
	case status.Status == "busy":
		sight.Background = true
	case found:
		sight.State, sight.Guess = agents.Idle, status.Status == ""
	}
	return sight
}

// claudeStatus is the CLI's own record of itself, which is right where hooks are silent.
type claudeStatus struct {
	Status     string `json:"status"`
	WaitingFor string `json:"waitingFor"`
}

func (s claudeStatus) dialog() string {
	switch s.WaitingFor {
	case "permission prompt":
		return PermissionDialog
	case "input needed":
		return "question dialog"
	case "dialog open", "":
		return "menu or dialog"
	}
	return "dialog: " + s.WaitingFor
}

func claudeStatusOf(pid int) (status claudeStatus) {
	dir := claudeConfigDir(proc.Environ(pid))
	// The file is missing during start-up dialogs; then the screen decides.
	_ = json.Unmarshal(files.Tail(filepath.Join(dir, "sessions", strconv.Itoa(pid)+".json"), 1<<20), &status)
	return status
}

func claudeConfigDir(env []string) string {
	return cmp.Or(proc.Getenv(env, "CLAUDE_CONFIG_DIR"), filepath.Join(proc.Getenv(env, "HOME"), ".claude"))
}

func claudeCommand(namespace, name string) string {
	if namespace == specKit {
		return "/" + flat(namespace, name)
	}
	return "/" + namespace + ":" + name
}
