package providers

import (
	"os"
	"strings"
	"testing"
)

func TestCodexKeepsTheEndpointThatItsUserChoseAndStoresNoKey(t *testing.T) {
	const gateway = "model_provider = 'g'\n[model_providers.g]\nbase_url = 'http://gateway'\n"
	const fromEnvironment = "-c model_providers.g.requires_openai_auth=false -c model_providers.g.env_key='OPENAI_API_KEY'"
	for _, c := range []struct{ flags, image, profile, want string }{
		{image: "model = 'x'", want: "base_url = 'http://variable', env_key = 'OPENAI_API_KEY'"},
		{image: "openai_base_url = 'http://image'", profile: "openai_base_url = 'http://unused'", want: "'http://image'"},
		{flags: "--search -p work -sworkspace-write", image: "openai_base_url = 'http://image'", profile: "openai_base_url = 'http://profile'", want: "'http://profile'"},
		{flags: "-c openai_base_url=http://flag --profile=work", profile: "openai_base_url = 'http://profile'", want: "'http://flag'"},
		{flags: `--config model_provider="openai"`, image: gateway, want: "'http://variable'"},
		{image: gateway},
		{image: gateway + "env_key = 'OWN'"},
		{image: gateway + "requires_openai_auth = true", want: fromEnvironment},
		{image: gateway + "requires_openai_auth = true\nenv_key = 'OWN'", want: "env_key='OWN'"},
		{flags: "-p work -c model_providers.g.name=G", image: "[model_providers.g]\nrequires_openai_auth = true", profile: gateway, want: fromEnvironment},
		{flags: "--oss"},
		{image: "not TOML"},
	} {
		t.Setenv("CODEX_HOME", t.TempDir())
		t.Setenv("HOME", os.Getenv("CODEX_HOME"))
		t.Setenv("OPENAI_API_KEY", "made-up")
		t.Setenv("OPENAI_BASE_URL", "http://variable")
		for name, text := range map[string]string{"config.toml": c.image, "work.config.toml": c.profile} {
			if err := os.WriteFile(codexFile(name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		args, err := Recipe{Command: strings.Fields("codex " + c.flags), Adapted: &codex}.GuestLogin()
		files, _ := os.ReadDir(codexFile(""))
		if line := strings.Join(args, " "); err != nil || len(files) != 2 || strings.Contains(line, "made-up") || !strings.Contains(line, c.want) || (line == "") != (c.want == "") {
			t.Errorf("%+v: got %q, the files %v, %v", c, line, files, err)
		}
	}
}
