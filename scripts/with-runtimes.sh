#!/bin/bash
# Runs a command beside a throw-away Podman and a throw-away single-node Kubernetes cluster, in namespaces
# with no route out. AMUX_TEST_IMAGE names an image that both hold, and KUBECONFIG names only that cluster.
set -euo pipefail

refuse() {
	echo "with-runtimes: $1" >&2
	exit 1
}
cluster=yes
if [ "${1:-}" = --no-cluster ]; then
	cluster=
	shift
fi
[ $# -gt 0 ] || refuse "usage: scripts/with-runtimes.sh [--no-cluster] COMMAND..."
if [ "$(id -u)" != 0 ] || [ ! -d /sys/fs/cgroup/memory ] || ! command -v apt-get >/dev/null; then
	refuse "this needs root on Debian with cgroup v1; use a VM booted with systemd.unified_cgroup_hierarchy=0"
fi

scripts=$(cd "$(dirname "$0")" && pwd)
tools=${AMUX_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/amux-dev}
PATH=$PATH:/usr/sbin:/sbin

# Whatever needs the network comes first.
"$scripts/install-deps.sh" podman:podman runc:runc catatonit:catatonit unshare:util-linux ip:iproute2 openssl:openssl ps:procps
if [ "$cluster" ]; then
	"$scripts/runtimes/install-cluster.sh" "$tools"
	PATH=$tools/cluster-bin:$PATH
fi
AMUX_TEST_AGENTS=$("$scripts/install-agents.sh")
(cd "$scripts/.." && go mod download)

scratch=$(mktemp -d /tmp/amux-runtimes.XXXXXX)
cgroups=()
first=
finish() {
	[ -z "$first" ] || kill -KILL "$first" 2>/dev/null || true
	for group in "${cgroups[@]}"; do
		# A cgroup stays busy until the kernel has ended its last process.
		for _ in $(seq 300); do
			find "$group" -depth -type d -delete 2>/dev/null && break
			sleep 0.1
		done
	done
	rm -rf "$scratch"
}
trap finish EXIT
trap 'exit 130' INT TERM HUP

# The runtimes get a cgroup under the caller's own in each hierarchy, so the caller's limits still apply.
while IFS=: read -r _ controllers own; do
	hierarchy=${controllers#name=}
	above=/sys/fs/cgroup/${hierarchy:-unified}$own
	[ -d "$above" ] || continue
	group=$above/${scratch##*/}
	mkdir "$group"
	cgroups+=("$group")
	if [ "$hierarchy" = cpuset ]; then
		cat "$above/cpuset.cpus" >"$group/cpuset.cpus"
		cat "$above/cpuset.mems" >"$group/cpuset.mems"
	fi
done </proc/self/cgroup

"$scripts/runtimes/rootfs.sh" "$scratch/rootfs" "$AMUX_TEST_AGENTS/claude"

# Without a cluster the file does not exist, which still hides the machine's own context.
export KUBECONFIG=$scratch/kubeconfig KUBECACHEDIR=$scratch/kubecache AMUX_TEST_IMAGE=localhost/amux-test:1 AMUX_TEST_AGENTS
unset CONTAINER_HOST CONTAINER_CONNECTION CONTAINERS_CONF CONTAINERS_STORAGE_CONF DOCKER_HOST
(
	for group in "${cgroups[@]}"; do echo "$BASHPID" >"$group/cgroup.procs"; done
	# Every daemon, guest and mount ends with the first process of the namespaces.
	exec unshare --net --mount --uts --ipc --cgroup --pid --kill-child \
		"$scripts/runtimes/inside.sh" "$scratch" "${cluster:+$tools}" "$@"
) <&0 &
first=$!
status=0
wait "$first" || status=$?
first=
exit "$status"
