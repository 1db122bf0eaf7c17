#!/bin/sh
# Tests amux with the real agent CLIs on a mock model. Arguments go to `go test`.
set -eu
cd "$(dirname "$0")/.."

# The tests mostly wait, so more of them run at once than there are cores.
exec scripts/isolated.sh go test ./e2e/agents -tags agents -count=1 -parallel 4 -timeout 30m "$@"
