#!/bin/sh
# Runs the conformance suite on every runtime. Arguments go to `go test`.
set -eu
cd "$(dirname "$0")/.."

# The tests mostly wait, so more of them run at once than there are cores.
exec scripts/with-runtimes.sh go test ./e2e/runtimes -tags runtimes -count=1 -parallel 4 -timeout 30m "$@"
