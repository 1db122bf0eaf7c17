package tmuxctl

import (
	_ "embed"
	"strings"
)

//go:embed tmux.conf
var baseConfig string

// unattended overrules the two settings that would end the agents whenever nobody is attached.
const unattended = "set -g destroy-unattached off\nset -s exit-unattached off\n"

// Config is the server's whole configuration: amux's own, then the user's file if it exists.
func Config(userFile string) string {
	// source-file reads its argument as a glob.
	escape := strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)
	return baseConfig + command("source-file", "-q", escape.Replace(userFile)) + "\n" + unattended
}
