#!/bin/bash
# Lays out the test image in DIR from this machine's own programs, the scripted agent and CLAUDE.
set -euo pipefail
root=$1 claude=$2

mkdir -p "$root"/{etc,root,home,run,usr/{bin,sbin,lib,lib64,local/bin,share/git-core/templates}}
mkdir -m 1777 "$root/tmp"
for name in bin sbin lib lib64; do ln -s "usr/$name" "$root/$name"; done
printf 'root:x:0:0:root:/root:/bin/sh\nnobody:x:65534:65534:nobody:/:/bin/sh\n' >"$root/etc/passwd"
printf 'root:x:0:\nnogroup:x:65534:\n' >"$root/etc/group"

mapfile -t programs < <(dpkg --listfiles coreutils | grep -E '^(/usr)?/bin/.')
for name in sh bash grep sed find xargs tar ps kill catatonit git; do programs+=("$(PATH=/usr/bin:/bin type -P "$name")"); done
cp --dereference "${programs[@]}" "$root/usr/bin"
for name in upload-pack receive-pack; do ln -s git "$root/usr/bin/git-$name"; done
mkdir "$root/usr/lib/git-core"
ln -s ../../bin/git "$root/usr/lib/git-core/git"
cp --dereference --link "$claude" "$root/usr/local/bin" 2>/dev/null || cp --dereference "$claude" "$root/usr/local/bin"
(cd "$(dirname "$0")/../.." && CGO_ENABLED=0 go build -o "$root/usr/local/bin" ./e2e/bot)

# ldd fails on the static programs among them.
{ ldd "${programs[@]}" "$claude" 2>/dev/null || true; } | grep -oP '\s\K/\S+' | sort -u | while read -r library; do
	install -D "$library" "$root$library"
done
