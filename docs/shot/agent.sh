#!/bin/sh
# The scripted agent in the README's picture. It has no model: each prompt is a cue for a few real commands.
set -eu

say() { printf '%b\n' "$*"; }
run() {
	say "\033[36m\$\033[0m $1"
	eval "$1"
}
commit() {
	echo "$2" >>"$1"
	git add "$1"
	run "git commit -qm '$3'"
}
# stay reports a state and keeps it.
stay() {
	amux event emit "$1" --detail "$2" </dev/null
	exec sleep 600
}

stty -echo
say "\033[1mScripted agent (no model)\033[0m"
while amux event emit stop --detail "${result:-}" </dev/null && IFS= read -r prompt; do
	printf '{"prompt": "%s"}' "$prompt" | amux event emit busy
	say "\n> ${prompt#*] }\n"
	case $prompt in
	*cart)
		commit cart.js 'export const total = (items) => sum(items);' 'Add the cart total'
		commit cart.js 'export const count = (items) => items.length;' 'Count the items'
		run "amux note --kind decision 'Totals are in cents, rounded once at checkout'"
		run "amux send --no-wait @r1c0 'cart.js has total(); call it from pay()'"
		result="The cart is done"
		;;
	*prices)
		commit prices.js 'export const cents = (n) => Math.round(n * 100);' 'Convert to cents'
		printf 'CREATE TABLE items (\n  name  TEXT NOT NULL,\n  cents INTEGER NOT NULL\n);\n' >schema.sql
		run "git diff --color | tail -n 6"
		say "\n\033[1;33mRun the migration?\033[0m  \033[1m1.\033[0m Yes  \033[1m2.\033[0m No"
		stay notify "Run the migration?"
		;;
	*checkout)
		commit checkout.js 'export const pay = () => {};' 'Start the checkout'
		touch card.js receipt.js
		stay busy "Writing checkout.js"
		;;
	*tests) stay busy "Running the tests" ;;
	*index)
		commit index.js 'export const index = new Map();' 'Index the items'
		result="The index is done"
		;;
	*ranking) stay busy "Reading rank.js" ;;
	*guide)
		commit guide.md '# Guide' 'Start the guide'
		stay notify "Which version is this for?"
		;;
	*links) exit 1 ;;
	esac
done
