package tmuxctl

import (
	_ "embed"
	"strings"
)

//go:embed tmux.conf
var baseConfig string

// Config is the server's whole configuration: amux's own, then the user's file if it exists.
func Config(userFile string) string {
	// source-file reads its argument as a glob.
	escape := strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)
	return baseConfig + command("source-file", "-q", escape.Replace(userFile)) + "\n"
}
