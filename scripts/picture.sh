#!/bin/sh
# Makes docs/monitor.svg from the real monitor's screen, with scripted agents on a scratch repository and tmux server.
set -eu
cd "$(dirname "$0")/.."
top=$PWD
amux=${AMUX_BINARY:-$top/bin/amux}
[ -x "$amux" ] || { echo "picture: $amux is not built; run make picture" >&2; exit 1; }

scratch=$(mktemp -d /tmp/amux-picture-XXXXXX)
apart() { env -i PATH="$PATH" HOME="$scratch" TMUX_TMPDIR="$scratch" LANG=C.UTF-8 TERM=xterm-256color GIT_CONFIG_NOSYSTEM=1 "$@"; }
amux() { apart "$amux" "$@"; }
camera() { apart tmux -u -f /dev/null -L camera "$@"; }
finish() {
	camera kill-server || true
	for workspace in shop manual; do amux kw $workspace >/dev/null || true; done
	rm -rf "$scratch"
}
trap finish EXIT
trap 'exit 130' INT TERM

go build -o "$scratch/shot" ./docs/shot
cd "$scratch"
mkdir -p .config/amux
cp "$top/docs/shot/agent.sh" .
printf '[providers.scripted]\ncommand = ["sh", "%s/agent.sh"]\n[alerts]\nenabled = false\n' "$scratch" >.config/amux/config.toml
printf '[user]\nname = Demo\nemail = demo@example.com\n' >.gitconfig
for repo in shop manual; do
	apart git init -q -b main $repo
	printf 'CREATE TABLE items (\n  name  TEXT NOT NULL,\n  price REAL\n);\n' >$repo/schema.sql
	apart git -C $repo add .
	apart git -C $repo commit -qm Start
done

amux spw shop -p shop -a scripted:4 >/dev/null
amux spg shop search -a scripted:2 >/dev/null
amux spw manual -p manual -a scripted:2 >/dev/null
# shellcheck disable=SC2046
set -- $(amux lsw | awk '{print $4}')
cue() {
	amux send "$1" "$2" >/dev/null
	sleep "$3"
}
cue "$5" "Build the index" 1
amux integrate shop search >/dev/null
cue "$8" "Check the links" 9
cue "$6" "Tune the ranking" 9
cue "$7" "Write the guide" 9
cue "$3" "Write the checkout" 1
cue "$4" "Run the tests" 9
cue "$1" "Write the cart" 1
cue "$2" "Migrate the prices" 1
sleep 10

camera new-session -d -x 124 -y 29 "TERM=xterm-256color '$amux' monitor -T 74"
sleep 2
camera capture-pane -p -e -N >screen
if grep -q "$scratch\|$top" screen; then
	echo "picture: the screen shows a path of this machine" >&2
	exit 1
fi
./shot <screen >"$top/docs/monitor.svg"
