#!/bin/sh
# Checks all code, tests included. golangci-lint is built into the tool cache on first use.
set -eu
cd "$(dirname "$0")/.."

version=2.16.0
bin=${AMUX_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/amux-dev}/bin
if ! "$bin/golangci-lint" version 2>/dev/null | grep -q "$version"; then
	GOBIN=$bin go install "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$version"
fi

unformatted=$(gofmt -l .)
if [ -n "$unformatted" ]; then
	echo "Run gofmt -w on: $unformatted" >&2
	exit 1
fi
go vet -tags sqlite_omit_load_extension,osusergo,netgo,agents,bench,runtimes ./...
# Without cgo this needs no cross compiler, and misses only the two files that are marked cgo.
GOOS=darwin CGO_ENABLED=0 go vet -tags bench ./...
"$bin/golangci-lint" run --allow-parallel-runners
