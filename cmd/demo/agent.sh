#!/bin/sh
# A scripted agent: no model, only canned answers. It joins amux as any program can,
# by reporting `stop` when it is ready and `busy` when it takes a prompt.
set -eu

say() {
	printf '%s\n' "$*" | tee -a "$AMUX_DEMO/$AMUX_NAME.log"
}

# run shows a command and runs it, slowly enough for whoever is watching.
run() {
	[ -z "${AMUX_DEMO_BEAT:-}" ] || sleep "$AMUX_DEMO_BEAT"
	say "\$ $1"
	output=$(eval "$1" 2>&1) || { say "$output"; echo "$output" >&2; exit 1; }
	[ -z "$output" ] || say "$output"
}

stty -echo
say "Scripted agent (no model)"
while amux event emit stop && IFS= read -r prompt; do
	printf '{"prompt": "%s"}' "$(printf %s "$prompt" | sed 's/[\\"]/\\&/g')" | amux event emit busy
	say ""
	say "> $prompt"
	case $prompt in
	*"Write cart.sh")
		run "echo 'total() { echo 42; }' >cart.sh"
		run "git add . && git commit -qm Cart"
		run "amux note 'Totals are in cents'"
		run "amux send @r0c1 'Use my total()'"
		;;
	*"Write pay.sh")
		run "echo 'echo Thanks' >pay.sh"
		run "git add . && git commit -qm Pay"
		;;
	*"Use my total()")
		run "echo '. ./cart.sh; total' >>pay.sh"
		run "git commit -qam Total"
		run "amux note 'pay.sh needs cart.sh'"
		;;
	esac
done
