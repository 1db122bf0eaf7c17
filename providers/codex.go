package providers

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/pelletier/go-toml/v2"

	"amux/agents"
	"amux/worktree"
)

var codex = Provider{
	Name: "codex", Package: "@openai/codex", Tested: "0.182.0", Count: codexCount,
	Keys:   []string{"OPENAI_", "CODEX_API_KEY"},
	Trusts: codexTrusts,
	Login:  codexLogin,
	Markers: []string{
		"CODEX_THREAD_ID", "CODEX_SESSION_ID", "CODEX_TOOL_CALL_ID", "CODEX_CI", "CODEX_VERSION",
		"CODEX_PERMISSION_PROFILE", "CODEX_SANDBOX*", "CODEX_MANAGED_*",
	},
	Sandboxed: true,
	Args:      codexArgs,
	Command:   codexCommand,
	Read:      codexRead,
	Inbox:     codexInbox{},
}

// codexEvents pairs each hook with its name in the trust table.
var codexEvents = [][2]string{
	{"SessionStart", "session_start"}, {"UserPromptSubmit", "user_prompt_submit"}, {"PreToolUse", "pre_tool_use"},
	{"PermissionRequest", "permission_request"}, {"PostToolUse", "post_tool_use"}, {"PostModelRequest", "post_model_request"},
	{"PreCompact", "pre_compact"}, {"PostCompact", "post_compact"}, {"Stop", "stop"}, {"Interrupt", "interrupt"},
}

// codexConfig collects -c flags.
type codexConfig struct {
	args []string
	err  error
}

func (c *codexConfig) set(key string, value any) {
	var line bytes.Buffer
	err := toml.NewEncoder(&line).SetTablesInline(true).Encode(struct{ V any }{value})
	c.err = cmp.Or(c.err, err)
	c.args = append(c.args, "-c", key+"="+strings.TrimSpace(strings.TrimPrefix(line.String(), "V = ")))
}

func codexArgs(ctx context.Context, l Launch) ([]string, error) {
	resetTitle("codex")
	// A shared daemon would run every pane's hooks with the first pane's environment.
	c := codexConfig{args: []string{"--no-daemon"}}
	c.err = codexSkills(l)
	c.hooks(shellescape.Quote(l.Amux)+" event emit", "/bin/sh "+shellescape.Quote(l.path(codexSkillHook)))
	c.set("mcp_servers."+ownName, codexMCP{l.Amux, []string{"mcp"}, "approve", int(toolTimeout.Seconds())})
	c.set("tui.terminal_title", []string{"activity", "run-state", "session-id"})
	c.set("check_for_update_on_startup", false)
	// A login shell would reset PATH. Codex's own remedy, a snapshot, is deleted by the next Codex to start.
	c.set("allow_login_shell", false)
	c.set("shell_environment_policy.set.PATH", os.Getenv("PATH"))

	if l.Agent.Access == agents.Full {
		c.args = append(c.args, "--dangerously-bypass-approvals-and-sandbox")
	} else if !l.Guest {
		channel := l.State.Channel(l.Agent.ID)
		if err := os.MkdirAll(channel, 0o700); err != nil {
			return nil, err
		}
		c.set("shell_environment_policy.set."+ChannelVariable, channel)
	}
	if l.Guest {
		c.err = cmp.Or(c.err, c.inGuest(l))
	} else if l.confined() {
		profile, err := codexSandbox(ctx, l)
		if err != nil {
			return nil, err
		}
		approval := "on-request"
		if l.Agent.Access == agents.ReadOnly {
			approval = "never" // an edit is refused, where it would wait in a dialog
		}
		c.args = append(c.args, "-a", approval)
		c.set("default_permissions", "amux")
		c.set("permissions.amux", profile)
	}
	if l.Agent.Effort != "" {
		c.args = append(c.args, "-c", "model_reasoning_effort="+l.Agent.Effort) // what is not TOML is taken as a string
	}
	return flags(c.args, "-m", l.Agent.Model, "resume", l.Resume, "--", l.Prompt), c.err
}

type codexMCP struct {
	Command  string   `toml:"command"`
	Args     []string `toml:"args"`
	Approval string   `toml:"default_tools_approval_mode"`
	Timeout  int      `toml:"tool_timeout_sec"`
}

// codexHook has its fields in the order in which Codex hashes them.
type codexHook struct {
	Limit   *int   `json:"additionalContextLimit,omitempty" toml:"additionalContextLimit,omitempty"`
	Async   bool   `json:"async" toml:"-"`
	Command string `json:"command" toml:"command"`
	Timeout int    `json:"timeout" toml:"timeout"`
	Type    string `json:"type" toml:"type"`
}

// hooks injects amux's hooks with the hashes that mark them, and only them, as reviewed.
func (c *codexConfig) hooks(emit, loadSkill string) {
	trusted := map[string]map[string]string{}
	for _, event := range codexEvents {
		hooks := []codexHook{{Command: emit, Timeout: hookTimeout, Type: "command"}}
		switch event[0] {
		case "Interrupt":
			hooks[0].Timeout = 3 // Codex clamps this one before hashing it
		case "UserPromptSubmit":
			hooks = append(hooks, codexHook{Limit: new(0), Command: loadSkill, Timeout: hookTimeout, Type: "command"}) // or a long skill is cut
		}
		c.set("hooks."+event[0], []map[string][]codexHook{{"hooks": hooks}})
		for i, hook := range hooks {
			var spelt bytes.Buffer
			encoder := json.NewEncoder(&spelt)
			encoder.SetEscapeHTML(false)
			c.err = cmp.Or(c.err, encoder.Encode(hook))
			sum := sha256.Sum256(fmt.Appendf(nil, `{"event_name":"%s","hooks":[%s]}`, event[1], bytes.TrimSpace(spelt.Bytes())))
			trusted[fmt.Sprintf("/<session-flags>/config.toml:%s:0:%d", event[1], i)] = map[string]string{"trusted_hash": fmt.Sprintf("sha256:%x", sum)}
		}
	}
	c.set("hooks.state", trusted)
}

const codexSkillHook = "skills.sh"

// codexSkills writes a hook that answers a prompt which starts with $skill with that skill's text.
// Codex itself loads skills only from the user's home and the repository.
func codexSkills(l Launch) error {
	skills, err := l.skills()
	script := "case $(cat) in\n"
	for _, s := range skills {
		command := codexCommand(s.namespace, s.name)
		reply := Payload{Event: "UserPromptSubmit"}.Reply("The user's prompt invokes the skill " + command + ". Follow it:\n\n" + s.prompt())
		script += fmt.Sprintf(`*'"prompt":"%s'[\ \"\\]*) printf %%s %s ;;`+"\n", command, shellescape.Quote(string(reply)))
	}
	return cmp.Or(err, l.write(codexSkillHook, []byte(script+"esac\n")))
}

type codexProfile struct {
	Extends    string            `toml:"extends"`
	Filesystem map[string]string `toml:"filesystem"`
}

// codexSandbox opens what a commit writes and the agent's channel, and nothing that git on the host would execute.
func codexSandbox(ctx context.Context, l Launch) (codexProfile, error) {
	fs := map[string]string{l.State.Channel(l.Agent.ID): "write"}
	if l.Agent.Access == agents.ReadOnly {
		return codexProfile{":read-only", fs}, nil
	}
	fs[string(l.State)], fs[l.Agent.Dir] = "read", "write" // the state directory may lie in /tmp, which is writable
	base := ":workspace"
	if l.guarded() {
		base, fs[l.Agent.Dir] = ":read-only", "read" // it asks before a patch that its sandbox would refuse
	}
	if l.Agent.Worktree == "" {
		return codexProfile{base, fs}, nil
	}
	admin, err := worktree.Dir(l.Agent.Worktree).AdminDir(ctx)
	if err != nil {
		return codexProfile{}, err
	}
	fs[l.Repo], fs[admin], fs[filepath.Join(l.Agent.Worktree, ".git")] = "read", "write", "read"
	for _, path := range worktree.Repo(l.Repo).Writable() {
		fs[path] = "write"
	}
	for _, name := range []string{"commondir", "gitdir", "config.worktree"} {
		fs[filepath.Join(admin, name)] = "read"
	}
	return codexProfile{base, fs}, nil
}

func codexCommand(namespace, name string) string {
	if namespace == openSpec {
		namespace, name = "openspec", cmp.Or(map[string]string{
			"apply": "apply-change", "archive": "archive-change", "update": "update-change", "sync": "sync-specs",
			"new": "new-change", "continue": "continue-change", "ff": "ff-change", "verify": "verify-change", "bulk-archive": "bulk-archive-change",
		}[name], name)
	}
	return "$" + flat(namespace, name)
}
