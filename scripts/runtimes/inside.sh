#!/bin/bash
# The first process of the namespaces that with-runtimes.sh makes: SCRATCH TOOLS COMMAND...
# An empty TOOLS leaves out the cluster.
set -euo pipefail
scratch=$1 tools=$2
shift 2
if [ $$ != 1 ]; then
	echo "inside.sh: run scripts/with-runtimes.sh instead" >&2
	exit 1
fi

# The runtimes find private directories at their usual paths, so they work from an emptied environment too.
mount -t proc proc /proc
for dir in /run /dev/shm; do mount --no-mtab -t tmpfs tmpfs "$dir"; done
for dir in /var/lib /var/log /etc/containers; do
	mkdir -p "$scratch$dir"
	mount --bind "$scratch$dir" "$dir"
done

# Mounted afresh, each hierarchy has this namespace's cgroup as its root.
umount --lazy /sys
mount -t sysfs -o ro sysfs /sys
mount -t tmpfs tmpfs /sys/fs/cgroup
cut -d: -f2 /proc/self/cgroup | while read -r controllers; do
	hierarchy=${controllers#name=}
	case $controllers in
	"") how=(-t cgroup2) ;;
	name=*) how=(-t cgroup -o "none,$controllers") ;;
	*) how=(-t cgroup -o "$controllers") ;;
	esac
	mount --mkdir "${how[@]}" cgroup "/sys/fs/cgroup/${hierarchy:-unified}"
done
mount --make-rshared /
ip link set lo up

echo '{"default": [{"type": "insecureAcceptAnything"}]}' >/etc/containers/policy.json
cat >/etc/containers/storage.conf <<END
[storage]
driver = "overlay"
graphroot = "/var/lib/containers/storage"
runroot = "/run/containers/storage"
END
cat >/etc/containers/containers.conf <<END
[containers]
netns = "host" # a guest reaches the mock model on loopback
default_sysctls = []
default_ulimits = ["nofile=$(ulimit -Hn):$(ulimit -Hn)", "nproc=4096:4096"] # raising them needs CAP_SYS_RESOURCE
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
END

# import NAME DIR [OPTION...] makes an image of a directory.
import() {
	tar -C "$2" -c . | podman import --quiet --change 'ENV PATH=/usr/local/bin:/usr/bin:/bin' "${@:3}" - "$1" >/dev/null
}
import "$AMUX_TEST_IMAGE" "$scratch/rootfs" --change 'CMD ["/bin/sh"]' --change 'ENV BOT_LOG=/tmp'

if [ "$tools" ]; then
	# shellcheck source=scripts/runtimes/cluster.sh
	. "$(dirname "$0")/cluster.sh"
fi

# Not exec: this shell stays to reap orphans.
"$@" || exit
