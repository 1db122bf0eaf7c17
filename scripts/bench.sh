#!/bin/sh
# Measures bin/amux against baselines taken in the same run.
# usage: scripts/bench.sh [REGEXP]   (or: make bench ROWS=REGEXP) runs only the rows whose name matches.
set -eu
cd "$(dirname "$0")/.."

export AMUX_BINARY="${AMUX_BINARY:-$PWD/bin/amux}"
if [ ! -x "$AMUX_BINARY" ]; then
	echo "bench: $AMUX_BINARY is not built; run make bench" >&2
	exit 1
fi
go test -c -tags sqlite_omit_load_extension,osusergo,netgo,bench -o bin/bench ./bench
set -- bin/bench -rows "${1:-${ROWS:-}}"
chosen=$("$@" -list)

# Only the rows of the real CLIs need Node and a network namespace. Without those they say that they were skipped.
if echo "$chosen" | grep -q '^real ' && command -v npm >/dev/null && scripts/isolated.sh true; then
	exec scripts/isolated.sh "$@"
fi
exec "$@"
