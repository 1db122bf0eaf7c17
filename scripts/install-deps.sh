#!/bin/sh
# Installs tmux, git and a C compiler (for SQLite) if they are missing, and any other
# programs given as PROGRAM:PACKAGE.
set -eu

missing=
for pair in tmux:tmux git:git cc:gcc "$@"; do
	command -v "${pair%%:*}" >/dev/null 2>&1 || missing="$missing ${pair#*:}"
done
[ -n "$missing" ] || exit 0
echo "Installing$missing" >&2

sudo=
[ "$(id -u)" = 0 ] || sudo=sudo
case "$missing" in *gcc*) compiler=yes ;; *) compiler= ;; esac
if command -v apt-get >/dev/null 2>&1; then
	$sudo apt-get update -qq
	$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $missing ${compiler:+libc6-dev}
elif command -v dnf >/dev/null 2>&1; then
	$sudo dnf install -y $missing
elif command -v apk >/dev/null 2>&1; then
	$sudo apk add $missing ${compiler:+musl-dev}
elif command -v pacman >/dev/null 2>&1; then
	$sudo pacman -S --needed --noconfirm $missing
elif command -v brew >/dev/null 2>&1; then
	brew install $missing
else
	echo "No known package manager: install$missing and run this again." >&2
	exit 1
fi >&2
