//go:build runtimes

package runtimes

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"amux/agents"
	"amux/e2e/mockmodel"
	"amux/e2e/rig"
	"amux/providers"
)

// withNode makes Podman's guests like the default image: they have this machine's Node, and no agent CLI.
func (h *host) withNode(options ...string) {
	found := h.Exec("", "sh", "-ec", `PATH=$0:$PATH; node=$(realpath "$(command -v node)"); echo "$node"; realpath "${node%/*}/npx"`, os.Getenv("AMUX_TEST_AGENTS"))
	h.Want(found, 0)
	node, npx, _ := strings.Cut(strings.TrimSpace(found.Out), "\n")
	// Only these two are on its PATH, and no package that this machine has is where npm looks.
	h.Write(h.Root+"/node/npx", fmt.Sprintf("#!/bin/sh\nexec node %s \"$@\"\n", npx))
	h.Write(h.Root+"/node/node", fmt.Sprintf("#!/bin/sh\nexec %s \"$@\"\n", node))
	options = append(options, "--volume="+h.Root+"/node:/usr/local/bin:ro", "--env=npm_config_prefix=/usr/local")
	paths := []string{node, filepath.Join(node, "../../lib"), "/usr/lib", "/usr/share/nodejs"}
	for _, path := range slices.Compact(paths) {
		if h.Exists(path) {
			options = append(options, "--volume="+path+":"+path+":ro")
		}
	}
	h.fault(`[ "$1" != run ] || { shift; set -- run ` + strings.Join(options, " ") + ` "$@"; }`)
}

// A guest gets none of the user's files, so each CLI finds the mock model as it would any other: by variables, or in its image.
func TestEachProviderIsFetchedAndWorksInAGuest(t *testing.T) {
	t.Parallel()
	for _, p := range providers.All() {
		t.Run(p.Name, func(t *testing.T) {
			t.Parallel()
			if !offline(t) {
				return
			}
			machine := rig.NewReal(t)
			h := setUp(machine.Rig, podman)
			h.Env = append(h.Env, "OPENAI_API_KEY=made-up-for-openai")
			h.Write(h.Home+"/.config/amux/config.toml", fmt.Sprintf(`
[providers.codex.env]
OPENAI_BASE_URL = '%s/v1'
[providers.opencode.env]
OPENCODE_DISABLE_MODELS_FETCH = '1'
`, machine.Model.URL))
			project := filepath.Join(os.Getenv("AMUX_TEST_AGENTS"), "../..")
			h.withNode("--env=npm_config_registry="+h.registry(project), "--env=npm_config_fetch_retries=0",
				"--volume="+h.Home+"/.config/opencode:/root/.config/opencode",
				"--volume="+h.Home+"/.pi/agent/models.json:/root/.pi/agent/models.json", "--volume="+h.Home+"/.pi/agent/settings.json:/root/.pi/agent/settings.json")
			// Pi asks for trust only where a project has settings.
			h.Commit(h.Dir, ".pi/settings.json", "{}")

			a := h.Spawn(h.command("spw", "shop", "-a", p.Name, "--prompt", "the first prompt")...)[0]
			// On a loaded machine, npx alone can outlast the rig's patience.
			for began := time.Now(); time.Since(began) < 3*rig.Patience && h.Agent(a.Name).State == agents.Starting; {
				time.Sleep(time.Second)
			}
			machine.Await("the first prompt")
			turn := func(text string) {
				t.Helper()
				h.Amux("send", a.Name, text)
				machine.Await(text)
				h.Reach(a.Name, agents.Idle)
			}
			turn(mockmodel.Run("amux note 'from inside'"))
			h.Says(h.Amux("notes"), a.Name, "from inside")
			turn(mockmodel.Run("git commit --allow-empty -m 'Work in a guest'"))
			h.Amux("integrate", "shop", "task0")
			h.Says(h.Git("log", integration), "Work in a guest")

			session := h.Agent(a.Name).Session
			h.runtime("stop " + a.SandboxName)
			h.Reach(a.Name, agents.Dead)
			h.Amux("restore")
			turn("after the guest was stopped")
			h.Is("conversation", h.Agent(a.Name).Session, session)
			h.Is("files with the key", h.inside(a, "", "grep -rlF made-up-for-openai $HOME /var/tmp/amux --exclude-dir=.npm").Out, "")
			h.Amux("kw", "shop", "--clean")
		})
	}
}
