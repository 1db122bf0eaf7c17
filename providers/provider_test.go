package providers

import (
	"slices"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"

	"amux/agents"
	"amux/internal/paths"
)

func TestStarting(t *testing.T) {
	for command, want := range map[string]*Provider{
		"claude": &claude, " codex --search": &codex, "/opt/bin/claude -c": &claude, "A=1 B=/x codex": &codex, "claude; sh": &claude,
		"": nil, "claudette": nil, "echo claude": nil, "A='x claude y' sh": nil, "A=1": nil,
	} {
		if Starting(command) != want {
			t.Errorf("%q is taken for the wrong program", command)
		}
	}
}

func TestLaunchKeepsTextAsText(t *testing.T) {
	odd := t.TempDir() + "/a.b \"c' #\\é\nd"
	for _, p := range []*Provider{&claude, &codex, &pi} {
		args, err := p.Args(t.Context(), Launch{
			Agent: agents.Agent{ID: "id", Name: "brave-hawk", Dir: odd, Access: agents.Edit},
			State: paths.State(odd), Amux: odd + "/amux", Prompt: "--help",
		})
		if err != nil || !slices.Equal(args[len(args)-2:], []string{"--", "--help"}) {
			t.Fatalf("%s: %v, %q", p.Name, err, args)
		}
		if p != &codex {
			continue
		}
		var lines []string
		for i, arg := range args {
			if arg == "-c" {
				lines = append(lines, args[i+1])
			}
		}
		var config struct{ Permissions map[string]codexProfile }
		if err := toml.Unmarshal([]byte(strings.Join(lines, "\n")), &config); err != nil || config.Permissions["amux"].Filesystem[odd] != "write" {
			t.Errorf("%v in %q", err, lines)
		}
	}
}
