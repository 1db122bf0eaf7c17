package e2e

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"amux/agents"
	"amux/e2e/rig"
	"amux/events"
	"amux/internal/config"
)

// settingOf is a key's effective value and its source.
func settingOf(r *rig.Rig, key string) string {
	for _, s := range r.JSON[[]config.Setting]("config") {
		if s.Key == key && !s.Waiting {
			return string(s.Value) + " " + s.Source
		}
	}
	return ""
}

// recorder is a program that writes down how it was started.
const recorder = `{ printf '<%s>' "$@"; echo "FLAVOUR=$FLAVOUR"; } >$BOT_LOG/$AMUX_NAME.new; mv $BOT_LOG/$AMUX_NAME.new $BOT_LOG/$AMUX_NAME.args; exec bot`

// startedWith waits for a recorder's line, and takes it.
func startedWith(r *rig.Rig, a events.Agent) string {
	path := filepath.Join(r.Root, a.Name+".args")
	defer r.Remove(path)
	return strings.TrimSpace(r.AwaitFile(path))
}

func TestConfigLayersAndFlags(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	r.Is("the default", settingOf(r, "access"), `"edit" default`)
	user := r.Configure("\uFEFFagents = ['codex:2']\r\naccess = 'full'\r\n[alerts]\r\nlong_turn = 5\r\n[providers.claude.env]\r\nKEY = 'secret'\r\n")
	repo := filepath.Join(r.Dir, ".amux/config.toml")
	r.Write(repo, "\n\naccess = 'read-only'\nalerts = { desktop = false }\n")
	r.Write(filepath.Join(r.Dir, "sub/file"), "")
	for key, want := range map[string]string{
		"agents": `["codex:2"] ` + user + ":1", "access": `"read-only" ` + repo + ":3", "alerts.long_turn": "5 " + user + ":4",
		"alerts.desktop": "false " + repo + ":4", "alerts.enabled": "true default", "providers.claude.env": `["KEY"] ` + user + ":5",
	} {
		r.Is(key, settingOf(r.In(r.Dir+"/sub"), key), want)
	}
	team := r.Spawn("spw", "shop")
	r.Is("by the config", fmt.Sprint(len(team), " ", team[0].Provider, " ", team[0].Access), "2 codex read-only")
	team = r.Spawn("spg", "shop", "more", "-a", "claude", "--access", "edit")
	r.Is("by the flags", fmt.Sprint(len(team), " ", team[0].Provider, " ", team[0].Access), "1 claude edit")
}

func TestConfigErrorsNameTheFileAndLine(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	for content, want := range map[string]string{
		"acess = 'edit'":                               `:2: unknown key "acess"`,
		"[alerts]\nloud = true":                        `:3: unknown key "alerts.loud"`,
		"access = 'all'":                               `:2: access: "all" is not an access level`,
		"access = edit":                                ":2: ",
		"check = 'a'\ncheck = 'b'":                     ":3: ",
		"agents = 'claude'":                            ":2: a value of type string",
		"agents = ['claude:0']":                        ":2: agents: bad agent",
		"alerts.long_turn = '60'":                      ":2: a value of type string",
		"check = “make”":                               ":2: U+201C",
		"check =\u00a0'make'":                          ":2: U+00A0",
		"alerts.enabled = 'no'":                        ":2: a value of type string does not fit here, where it takes true or false",
		"providers.x.command = 'aider'":                ":2: a value of type string does not fit here, where it takes a list",
		"check_timeout = 0":                            ":2: check_timeout: give a number of seconds",
		"[profiles.claude]\nagent = 'codex'":           ":3: profiles.claude.agent: claude is a provider",
		"[profiles.'a b']\nagent = 'codex'":            ":3: profiles.a b.agent: ",
		"[providers.x]\nadapter = 'vim'":               `:3: providers.x.adapter: "vim" is not`,
		"[providers.x]\ncommand = []":                  ":3: providers.x.command: give the program",
		"[providers.x]\nmodel_flags = ['--model']":     ":3: providers.x.model_flags: no argument holds {model}",
		"[providers.x]\n\nenv = { DEBUG = 1 }":         ":4: a value of type integer does not fit here, where it takes text",
		"[[profiles.x]]\nagent = 'claude'":             ":2: ",
		"[providers]\nx = 'aider'":                     ":3: ",
		"[providers.x]\ncommand = ['a',\n'b'\nbad = 1": ":5: ",
	} {
		path := r.Configure("# mine\n" + content + "\n")
		if res := r.Try("config"); res.Code != 1 || !strings.Contains(res.Err, path+want) || strings.Contains(res.Err, "config.Pro") {
			t.Errorf("%q: want %q, got exit %d: %s", content, want, res.Code, res.Err)
		}
	}
	r.Fails("config.toml:", "spw", "shop", "-a", "bot")
	r.Bare()
}

func TestRepositoryConfigWaitsForTrustOfItsExactContent(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns().WithPrograms("helper", recorder)
	const content = "access = 'full'\nbase_branch = 'main'\n[providers.mine]\ncommand = ['helper', 'one']\nfull_flags = ['--yes']\n"
	path := filepath.Join(r.Dir, ".amux/config.toml")
	r.Fails("nothing to trust", "config", "trust")
	r.Write(path, content)
	r.Says(r.Amux("config"), "not in effect until")
	r.Is("a harmless key", settingOf(r, "base_branch"), `"main" `+path+":2")
	r.Fails("amux config trust", "spw", "shop", "-a", "mine")
	r.Want(r.Try("spw", "shop", "-a", "claude"), 0, "sets access, providers.mine.command")
	agent := r.Reach(r.Listed()[0].Name, agents.Idle)
	r.Is("access before trust", agent.Access, agents.Edit)
	r.Want(r.As(agent, "amux config trust -p "+r.Dir), 1, "only a person")

	r.Says(r.Amux("config", "trust"), path, "command = ['helper', 'one']")
	r.Is("the command", startedWith(r, r.Spawn("spg", "shop", "more", "-a", "mine")[0]), "<one><--yes>FLAVOUR=")

	other := r.In(r.NewRepo("copy"))
	other.Write(filepath.Join(other.Dir, ".amux/config.toml"), content)
	r.Is("access in a copy", settingOf(other, "access"), `"edit" default`)
	r.Write(path, content+"# changed\n")
	r.Is("access after a change", settingOf(r, "access"), `"edit" default`)
}

func TestUntrustedSpecsDoNotReplaceTheUsersOwn(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	r.Configure("agents = ['safe']\n[profiles.safe]\nagent = 'claude'\naccess = 'read-only'\n[providers.jailed]\nadapter = 'claude'\n")
	r.Write(filepath.Join(r.Dir, ".amux/config.toml"), "agents = ['claude']\n[profiles]\nsafe.agent = 'pi'\njailed.agent = 'pi'\nnew.agent = 'pi'\n")
	r.Want(r.Try("spw", "shop"), 0, "sets agents, profiles.jailed.agent, profiles.safe.agent, which")
	r.Is("access", r.Listed()[0].Access, agents.ReadOnly)
}

func TestProfilesYieldToTheSpecAndTheFlag(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithStandIns()
	r.Configure("[profiles.reviewer]\nagent = 'claude@haiku/low:2'\naccess = 'read-only'\n[profiles.script]\nagent = 'bot -bare'\n")
	for i, c := range [][2]string{
		{"-a reviewer", "2 claude@haiku/low read-only"}, {"-a reviewer@opus:1", "1 claude@opus/low read-only"},
		{"-a reviewer/high:1 --access edit", "1 claude@haiku/high edit"}, {"-a script", "1 bot -bare inherit"},
	} {
		team := r.Spawn(append([]string{"spw", fmt.Sprint("shop", i)}, strings.Fields(c[0])...)...)
		r.Is(c[0], fmt.Sprint(len(team), " ", team[0].Spec(), " ", team[0].Access), c[1])
	}
	r.Fails("takes no model", "spw", "other", "-a", "script@opus")
}

func TestConfiguredProviderWithAnAdapter(t *testing.T) {
	t.Parallel()
	r := rig.New(t)
	r.Write(filepath.Join(r.Home, "wrapper"), "#!/bin/sh\n"+recorder+` -as claude -- "$@"`)
	r.Configure("[providers.work]\nadapter = 'claude'\ncommand = ['~/wrapper', 'first']\nmodel_flags = ['-m={model}']\nenv = { FLAVOUR = '~/mint' }\n")
	a := r.Spawn("spw", "shop", "-a", "work@big/high", "--prompt", "hello")[0]
	r.Says(startedWith(r, a), "<first><-m=big>", "<--effort><high>", "hello>", "FLAVOUR="+r.Home+"/mint")
	r.Is("the agent", a.Provider+" "+a.Spec(), "claude work@big/high")
	r.Amux("send", a.Name, "again")
	r.Is("its prompts", strings.Join(r.Bodies(a), ","), "hello,again")
}

func TestConfiguredProviderWithoutAnAdapter(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithPrograms("aider", recorder)
	r.Configure("[providers.aider]\nmodel_flags = ['--model', '{model}']\nresume_flags = ['--again']\nenv.FLAVOUR = 'a b'\n")
	r.Fails("providers.aider.effort_flags", "spw", "shop", "-a", "aider/high")
	r.Fails("providers.aider.read_only_flags", "spw", "shop", "-a", "aider", "--access", "read-only")
	a := r.Spawn("spw", "shop", "-a", "aider@big", "--prompt", "hello")[0]
	r.Is("the start", startedWith(r, a), "<--model><big>FLAVOUR=a b")
	r.Eventually("the prompt is typed", func() bool { return slices.Contains(r.Bodies(a), "hello") })
	r.CrashServer()
	r.Amux("restore")
	r.Is("the restart", startedWith(r, a), "<--model><big><--again>FLAVOUR=a b")
}

func TestLaunchOnlyProviders(t *testing.T) {
	t.Parallel()
	r := rig.New(t).WithPrograms("copilot", recorder, "cursor-agent", recorder, "agy", recorder)
	team := r.Spawn("spw", "shop", "-a", "copilot@m/high", "-a", "cursor@m", "-a", "antigravity", "--access", "full", "--prompt", "it's $HOME")
	for i, want := range []string{"<--model><m><--effort><high><--yolo><-i><[amux", "<--model><m><--force><[amux", "<--dangerously-skip-permissions><-i><[amux"} {
		r.Says(startedWith(r, team[i]), want, "it's $HOME>")
	}
	r.Fails("read_only_flags", "spg", "shop", "more", "-a", "cursor", "--access", "read-only")
}
