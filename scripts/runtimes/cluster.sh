# shellcheck shell=bash disable=SC2154
# Part of inside.sh: starts a single-node Kubernetes that holds the test image, and writes KUBECONFIG.

node=10.200.0.1
conf=$scratch/cluster
cert=$conf/cert.pem key=$conf/key.pem
mkdir -p "$conf/cni" "$conf/pause"

start() { "$@" </dev/null >"/var/log/$1.log" 2>&1 & }

patiently() {
	SECONDS=0
	until "$@" >/dev/null 2>&1; do
		if [ $SECONDS -gt 120 ]; then
			tail -n 5 /var/log/*.log >&2
			echo "with-runtimes: the cluster did not start: '$*' keeps failing" >&2
			exit 1
		fi
		sleep 0.2
	done
}

hostname amux-test
ip link add pods address 02:00:0a:c8:00:01 type bridge
ip address add $node/24 dev pods
ip link set pods up

# The kubelet writes these settings, which belong to the whole machine, so it is shown plain files instead.
for setting in kernel/panic kernel/panic_on_oops vm/overcommit_memory kernel/keys/root_maxkeys kernel/keys/root_maxbytes vm/panic_on_oom; do
	[ -e /proc/sys/$setting ] || continue
	cat /proc/sys/$setting >"$conf/${setting##*/}"
	mount --bind "$conf/${setting##*/}" /proc/sys/$setting
done

# A cluster that lives for minutes, out of anyone's reach, can use one certificate for every role.
openssl req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -keyout "$key" -out "$cert" \
	-subj /CN=amux-test/O=system:masters -addext subjectAltName=IP:127.0.0.1,IP:$node 2>/dev/null
cat >"$KUBECONFIG" <<END
apiVersion: v1
kind: Config
clusters:
  - name: amux-test
    cluster: {server: "https://127.0.0.1:6443", certificate-authority: "$cert"}
users:
  - name: amux-test
    user: {client-certificate: "$cert", client-key: "$key"}
contexts:
  - name: amux-test
    context: {cluster: amux-test, user: amux-test}
current-context: amux-test
END

cat >"$conf/cni/pods.conflist" <<END
{"name": "pods", "cniVersion": "1.0.0", "plugins": [
  {"type": "bridge", "bridge": "pods", "ipam": {"type": "host-local", "subnet": "${node%.*}.0/24", "gateway": "$node"}}
]}
END
cat >"$conf/containerd.toml" <<END
version = 2
# The first would write to /opt, and the second loads a kernel module.
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
[plugins."io.containerd.grpc.v1.cri"]
disable_apparmor = true
restrict_oom_score_adj = true
sandbox_image = "localhost/pause:1"
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "$tools/containerd/usr/lib/cni"
conf_dir = "$conf/cni"
END
cat >"$conf/kubelet.yaml" <<END
kind: KubeletConfiguration
apiVersion: kubelet.config.k8s.io/v1beta1
authentication:
  x509: {clientCAFile: "$cert"}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
evictionHard: {memory.available: 50Mi}
failSwapOn: false
imageGCHighThresholdPercent: 100
makeIPTablesUtilChains: false
oomScoreAdj: 0
resolvConf: ""
tlsCertFile: "$cert"
tlsPrivateKeyFile: "$key"
volumePluginDir: /var/lib/volume-plugins
END

start containerd --config "$conf/containerd.toml"
start etcd --data-dir /run/etcd --unsafe-no-fsync \
	--listen-client-urls http://127.0.0.1:2379 --advertise-client-urls http://127.0.0.1:2379 \
	--listen-peer-urls http://127.0.0.1:2380 --initial-advertise-peer-urls http://127.0.0.1:2380 --initial-cluster default=http://127.0.0.1:2380
start kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address $node --service-cluster-ip-range 10.201.0.0/24 \
	--tls-cert-file "$cert" --tls-private-key-file "$key" --client-ca-file "$cert" --authorization-mode RBAC \
	--kubelet-client-certificate "$cert" --kubelet-client-key "$key" --kubelet-preferred-address-types InternalIP \
	--service-account-issuer amux-test --service-account-key-file "$cert" --service-account-signing-key-file "$key"

cp "$(command -v catatonit)" "$conf/pause"
import localhost/pause:1 "$conf/pause" --change 'CMD ["/catatonit", "-P"]'
patiently ctr version
for image in localhost/pause:1 "$AMUX_TEST_IMAGE"; do
	podman save --quiet "$image" | ctr --namespace k8s.io images import - >/dev/null
done

patiently kubectl get --raw /readyz
start kubelet --kubeconfig "$KUBECONFIG" --config "$conf/kubelet.yaml" --node-ip $node
start kube-scheduler --kubeconfig "$KUBECONFIG" --secure-port 0 --leader-elect=false
start kube-controller-manager --kubeconfig "$KUBECONFIG" --secure-port 0 --leader-elect=false \
	--root-ca-file "$cert" --flex-volume-plugin-dir /var/lib/volume-plugins

takes_pods() {
	kubectl wait --for condition=Ready --timeout 1s node/amux-test &&
		[ -z "$(kubectl get node/amux-test --output 'jsonpath={.spec.taints}')" ] &&
		kubectl get serviceaccount/default
}
patiently takes_pods
