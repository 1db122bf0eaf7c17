#!/bin/sh
# Runs a command where the real agent CLIs can reach nothing but loopback.
# AMUX_TEST_AGENTS tells it the directory that holds them.
set -eu

refuse() {
	echo "isolated: $1" >&2
	exit 1
}
[ $# -gt 0 ] || refuse "usage: scripts/isolated.sh COMMAND..."
[ "$(uname -s)" = Linux ] || refuse "the real agent CLIs run only in a Linux network namespace; use a Linux machine or VM"

scripts=$(cd "$(dirname "$0")" && pwd)
PATH=$PATH:/usr/sbin:/sbin
"$scripts/install-deps.sh" unshare:util-linux setpriv:util-linux ip:iproute2 rg:ripgrep # OpenCode would download ripgrep

# An ordinary user needs a user namespace too, and its capabilities until loopback is up.
flags=--net
if ! unshare $flags true 2>/dev/null; then
	flags="--net --map-current-user --keep-caps"
	# shellcheck disable=SC2086
	unshare $flags ip link set lo up ||
		refuse "cannot make a network namespace; run as root, or allow unprivileged user namespaces"
fi

# Whatever needs the network comes first.
AMUX_TEST_AGENTS=$("$scripts/install-agents.sh")
export AMUX_TEST_AGENTS
(cd "$scripts/.." && go mod download)

# Codex's sandbox refuses to start with capabilities left over.
# shellcheck disable=SC2086
exec unshare $flags sh -c 'ip link set lo up && exec setpriv --inh-caps=-all --ambient-caps=-all "$@"' sh "$@"
