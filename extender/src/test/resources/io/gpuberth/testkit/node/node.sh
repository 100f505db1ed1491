#!/bin/sh
# Process 1 of the namespaces that isolate.sh makes: a one-node cluster with no way out.
set -eu
read -r _ real_id _ </proc/self/uid_map
if [ $$ != 1 ] || [ "$real_id" = 0 ]; then
  echo "Start this through isolate.sh. As the real root, a kubelet would change this machine's kernel settings." >&2
  exit 1
fi
exec 3<&-

export HOME=/run/node KUBECONFIG=/run/node/kubeconfig
export PATH=$HOME/bin:$HOME/runtime/usr/bin:$HOME/runtime/usr/sbin:$PATH
# The node, and also the Service "kubernetes", so that pods reach it with no kube-proxy.
address=10.96.0.1
cd $HOME

start() { "$@" </dev/null >"logs/$1.log" 2>&1 & }
retry() { until "$@" >logs/waiting.log 2>&1; do sleep 0.5; done; }

mount -t proc proc /proc
mount -t sysfs -o ro sys /sys
mount -t cgroup2 -o ro cgroup /sys/fs/cgroup
mount -t tmpfs -o mode=755 lib /var/lib
mount -t tmpfs -o mode=755 log /var/log
mkdir -p /var/lib/kubelet/device-plugins /var/log/pods logs/pods
mount --bind work/device-plugins /var/lib/kubelet/device-plugins
mount --bind logs/pods /var/log/pods
mount -t tmpfs -o mode=755 dev dev
mkdir dev/shm
ln -s /proc/self/fd dev/fd
for name in null zero full random urandom tty; do
  touch dev/$name
  mount --bind /dev/$name dev/$name
done
mount -n --move dev /dev
mount --make-rshared /
hostname node
ip link set lo up
ip address add $address/32 dev lo

openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out work/cert -subj /CN=node \
  -addext subjectAltName=IP:$address,IP:127.0.0.1 2>logs/openssl.log
echo "$(cat work/token),admin,1,system:masters" >tokens
cat >kubeconfig <<EOF
apiVersion: v1
kind: Config
current-context: node
clusters: [{name: node, cluster: {server: "https://$address", certificate-authority: $HOME/work/cert}}]
users: [{name: admin, user: {tokenFile: $HOME/work/token}}]
contexts: [{name: node, context: {cluster: node, user: admin}}]
EOF

mkdir cni
cat >cni/pods.conflist <<EOF
{"cniVersion": "1.0.0", "name": "pods", "plugins": [
  {"type": "ptp", "ipam": {"type": "host-local", "subnet": "10.244.0.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}]}
EOF
cat >containerd.toml <<EOF
version = 2
disabled_plugins = ["io.containerd.internal.v1.opt", "io.containerd.snapshotter.v1.aufs"]
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "local/busybox:1"
disable_cgroup = true
disable_apparmor = true
restrict_oom_score_adj = true
cni = {bin_dir = "$HOME/runtime/usr/lib/cni", conf_dir = "$HOME/cni"}
EOF
cat >kubelet.yaml <<EOF
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
featureGates: {KubeletInUserNamespace: true}
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupsPerQOS: false
enforceNodeAllocatable: []
makeIPTablesUtilChains: false
failSwapOn: false
evictionHard: {memory.available: 0%}
imageGCHighThresholdPercent: 100
localStorageCapacityIsolation: false
volumePluginDir: $HOME/volume-plugins
resolvConf: ""
address: $address
authorization: {mode: AlwaysAllow}
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
EOF

start containerd --config containerd.toml
start etcd --data-dir=etcd --unsafe-no-fsync
start kube-apiserver --etcd-servers=http://127.0.0.1:2379 --bind-address=$address --advertise-address=$address \
  --secure-port=443 --service-cluster-ip-range=$address/24 --tls-cert-file=work/cert --tls-private-key-file=key \
  --token-auth-file=tokens --authorization-mode=RBAC --client-ca-file=work/cert \
  --requestheader-client-ca-file=work/cert --requestheader-allowed-names=nobody --service-account-key-file=key \
  --service-account-signing-key-file=key --service-account-issuer=https://node --enable-aggregator-routing \
  --kubelet-preferred-address-types=InternalIP
retry ctr version
for image in work/images/*.tar; do
  ctr --namespace k8s.io images import "$image"
done
retry kubectl get --raw /readyz
start kube-controller-manager --kubeconfig=kubeconfig --secure-port=0 --leader-elect=false \
  --root-ca-file=work/cert --flex-volume-plugin-dir=volume-plugins
start kube-scheduler --kubeconfig=kubeconfig --secure-port=0 --leader-elect=false

# The kubelet is down for as long as the file work/stop-kubelet exists. If it ends by itself, so does the node.
pace=10s
while :; do
  kubelet --config=kubelet.yaml --kubeconfig=kubeconfig --node-ip=$address --v=2 \
    --node-status-update-frequency=$pace </dev/null >>logs/kubelet.log 2>&1 &
  kubelet=$!
  touch work/started
  (until [ -e work/stop-kubelet ]; do sleep 0.3; done; kill $kubelet) &
  # Waiting also reaps orphans, as process 1 must.
  wait $kubelet || true
  [ -e work/stop-kubelet ] || break
  rm work/started
  while [ -e work/stop-kubelet ]; do sleep 0.1; done
  # No test of a restart needs to wait for the usual pace.
  pace=1s
done
tail -n 20 logs/kubelet.log
