#!/bin/sh
# Puts the programs of a Kubernetes node in TOOLS/cluster-bin, unless they are there.
set -eu
tools=$1
version=1.34.3

if [ ! -x "$tools/kubernetes/bin/kubelet" ]; then
	if ! command -v micromamba >/dev/null; then
		echo "install-cluster: Kubernetes comes from conda-forge; install micromamba and run this again" >&2
		exit 1
	fi
	micromamba create --quiet --yes --prefix "$tools/kubernetes" --override-channels --channel conda-forge \
		"kubernetes-server=$version" "kubernetes-client=$version" etcd >&2
fi

# Installing containerd's package would also start it as a service of the machine.
if [ ! -x "$tools/containerd/usr/bin/containerd" ]; then
	debs=$(mktemp -d)
	trap 'rm -rf "$debs"' EXIT
	cd "$debs"
	fetch() { apt-get download -qq -o APT::Sandbox::User=root containernetworking-plugins containerd; }
	fetch || { apt-get update -qq && fetch; }
	for deb in containernetworking-plugins_*.deb containerd_*.deb; do dpkg --extract "$deb" "$tools/containerd"; done
fi >&2

mkdir -p "$tools/cluster-bin"
for program in "$tools"/kubernetes/bin/kube* "$tools/kubernetes/bin/etcd" "$tools"/containerd/usr/bin/*; do
	[ -e "$tools/cluster-bin/${program##*/}" ] || ln -s "$program" "$tools/cluster-bin"
done
