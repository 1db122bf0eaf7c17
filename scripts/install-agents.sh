#!/bin/sh
# Installs the agent CLIs that the end-to-end tests drive, and prints their bin directory.
set -eu

claude_version=2.1.361
codex_version=0.182.0
gemini_version=0.72.0
opencode_version=1.19.6
pi_version=1.12.0
node_major=26

dir=${AMUX_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/amux-dev}/agents
mkdir -p "$dir"
cd "$dir"
bin=$(pwd)/node_modules/.bin

if ! node -e "process.exit(parseInt(process.versions.node) >= $node_major ? 0 : 1)" 2>/dev/null; then
	echo "install-agents: these tests need Node.js $node_major or later; put it first on PATH" >&2
	exit 1
fi

# Running the programs also catches a skipped install script, which leaves a stub.
# They get a scratch HOME so that they never see the developer's own settings.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
reports() {
	env -i PATH="$PATH" HOME="$scratch" "$bin/$1" --version 2>/dev/null | grep -qwF "$2" ||
		{ broken=$1 && false; }
}
installed() {
	reports claude "$claude_version" && reports codex "$codex_version" && reports gemini "$gemini_version" &&
		reports opencode "$opencode_version" && reports pi "$pi_version"
}

if ! installed; then
	# npm does not rerun the install script of a package that is already unpacked.
	rm -rf node_modules package-lock.json
	# Two install scripts put a native binary in place; npm needs them allowed by name.
	cat >package.json <<JSON
{
  "private": true,
  "dependencies": {
    "@anthropic-ai/claude-code": "$claude_version",
    "@earendil-works/pi-coding-agent": "$pi_version",
    "@google/gemini-cli": "$gemini_version",
    "@openai/codex": "$codex_version",
    "opencode-ai": "$opencode_version"
  },
  "allowScripts": {
    "@anthropic-ai/claude-code": true,
    "opencode-ai": true
  }
}
JSON
	npm install --no-audit --no-fund >&2
	if ! installed; then
		echo "install-agents: $broken in $bin does not run; check that npm's ignore-scripts is off" >&2
		exit 1
	fi
fi
echo "$bin"
