#!/bin/sh
# Installs the agent CLIs that the end-to-end tests drive, and prints their bin directory.
set -eu

claude_version=2.1.358
codex_version=0.177.4

dir=${AMUX_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/amux-dev}/agents
mkdir -p "$dir"
cd "$dir"
bin=$(pwd)/node_modules/.bin

# Running the programs also catches a skipped install script, which leaves a stub.
# They get a scratch HOME so that they never see the developer's own settings.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
reports() {
	env -i PATH="$PATH" HOME="$scratch" "$bin/$1" --version 2>/dev/null | grep -qwF "$2"
}
installed() {
	reports claude "$claude_version" && reports codex "$codex_version"
}

if ! installed; then
	# npm does not rerun the install script of a package that is already unpacked.
	rm -rf node_modules package-lock.json
	# Claude's install script puts its native binary in place; npm needs it allowed by name.
	cat >package.json <<JSON
{
  "private": true,
  "dependencies": {
    "@anthropic-ai/claude-code": "$claude_version",
    "@openai/codex": "$codex_version"
  },
  "allowScripts": {
    "@anthropic-ai/claude-code": true
  }
}
JSON
	npm install --no-audit --no-fund >&2
	if ! installed; then
		echo "install-agents: claude or codex in $bin does not run; check that npm's ignore-scripts is off" >&2
		exit 1
	fi
fi
echo "$bin"
