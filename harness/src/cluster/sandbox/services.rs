//! The command lines and configuration of a sandbox's services.

use super::layout::{HOME, NODE_ADDRESS};
use crate::cluster::{Spec, version};
use serde_json::{Value, json};

const SERVICES: &str = "10.96.0.0/16";
const PODS: &str = "10.244.0.0/24";

/// The script that containerd runs in place of runc.
pub(super) const RUNTIME: &str = "runc-without-cgroups";

/// A sandbox has no cgroup of its own, and runc goes without one only for a container that names neither a cgroup nor
/// a limit. containerd 2 cannot be told to leave them out, so their keys are changed to ones that runc ignores.
const WITHOUT_CGROUPS: &str = r#"#!/bin/sh
for word; do
    [ "$before" != --bundle ] || sed -i -E 's/([{,]")(cgroupsPath":"|resources":\{)/\1-\2/g' "$word/config.json" || exit
    before=$word
done
exec runc "$@"
"#;

fn words(line: &str) -> Vec<String> {
    line.split_whitespace().map(Into::into).collect()
}

fn gated(line: &str, spec: &Spec) -> Vec<String> {
    let gates = spec.feature_gates.iter().map(|(gate, on)| format!("--feature-gates={gate}={on}"));
    words(line).into_iter().chain(gates).collect()
}

/// kube-proxy's nftables mode is on by default from 1.31.
pub(super) fn uses_nftables(spec: &Spec) -> bool {
    version::minor(&spec.kubernetes) >= 31
}

/// Makes the node's network, and tries each kernel feature that pods need. It prints the module of one that is missing.
pub(super) fn network(spec: &Spec) -> String {
    let filter = if uses_nftables(spec) { "nft list tables" } else { "iptables -t nat -S" };
    format!(
        r#"set -e
        need() {{ module=$1; shift; "$@" >/dev/null || {{ echo "missing kernel module: $module" >&2; exit 1; }}; }}
        ip link set lo up
        need bridge ip link add cni0 type bridge
        need veth ip link add trial type veth peer name trial-peer
        ip link delete trial
        ip link set cni0 address 02:00:0a:f4:00:01
        ip address add {NODE_ADDRESS}/24 dev cni0
        ip link set cni0 up
        ip route add {SERVICES} dev cni0
        need nf_tables {filter}
        mkdir -p trial/lower trial/upper trial/work trial/top
        need overlay mount -t overlay -o lowerdir=trial/lower,upperdir=trial/upper,workdir=trial/work overlay trial/top
        umount trial/top"#
    )
}

/// The configuration files, by their paths under [`HOME`].
pub(super) fn files(spec: &Spec, pause_image: &str) -> Vec<(&'static str, String)> {
    let bridge = json!({
        "type": "bridge", "bridge": "cni0", "isGateway": true, "hairpinMode": true,
        "ipam": {"type": "host-local", "ranges": [[{"subnet": PODS}]], "routes": [{"dst": "0.0.0.0/0"}]},
    });
    let containerd = format!(
        r#"version = 2
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{pause_image}"
disable_apparmor = true
restrict_oom_score_adj = true
disable_hugetlb_controller = true
cni = {{bin_dir = "{HOME}/lib/cni", conf_dir = "{HOME}/net.d"}}
[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"
base_runtime_spec = "{HOME}/spec.json"
options = {{NoNewKeyring = true, BinaryName = "{HOME}/{RUNTIME}"}}
"#
    );
    let dns = ".:53 {\n errors\n kubernetes cluster.local in-addr.arpa {\n  kubeconfig kubeconfig sandbox\n  \
               pods insecure\n }\n}\n";
    vec![
        ("net.d/10.conflist", json!({"cniVersion": "0.4.0", "name": "pods", "plugins": [bridge]}).to_string()),
        (RUNTIME, WITHOUT_CGROUPS.into()),
        ("containerd.toml", containerd),
        ("kubelet.json", kubelet(spec).to_string()),
        ("Corefile", dns.into()),
    ]
}

fn kubelet(spec: &Spec) -> Value {
    let mut config = json!({
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "featureGates": spec.feature_gates,
        "cgroupsPerQOS": false,
        "enforceNodeAllocatable": [],
        "cgroupDriver": "cgroupfs",
        "failSwapOn": false,
        "clusterDNS": [NODE_ADDRESS],
        "clusterDomain": "cluster.local",
        "resolvConf": "",
        "makeIPTablesUtilChains": false,
        "authentication": {"x509": {"clientCAFile": format!("{HOME}/ca.crt")}},
        "evictionHard": {"memory.available": "1Mi", "nodefs.available": "0%", "imagefs.available": "0%"},
        "imageGCHighThresholdPercent": 100,
        "volumePluginDir": "/run/flex",
        "kubeAPIQPS": 500,
        "kubeAPIBurst": 1000,
    });
    config["featureGates"]["KubeletInUserNamespace"] = true.into();
    // The setting came with 1.31, and is on by default from 1.35.
    if version::minor(&spec.kubernetes) >= 31 {
        config["failCgroupV1"] = false.into();
    }
    match version::minor(&spec.kubernetes) {
        ..25 => config["featureGates"]["LocalStorageCapacityIsolation"] = false.into(),
        25.. => config["localStorageCapacityIsolation"] = false.into(),
    }
    config
}

/// What can start at once.
pub(super) fn first(spec: &Spec) -> [Vec<String>; 3] {
    let mut api_server = gated(
        &format!(
            "kube-apiserver --etcd-servers=http://127.0.0.1:2379 --advertise-address={NODE_ADDRESS}
             --service-cluster-ip-range={SERVICES} --tls-cert-file=api.crt --tls-private-key-file=api.key
             --client-ca-file=ca.crt --authorization-mode=RBAC --allow-privileged
             --service-account-key-file=sa.pub --service-account-signing-key-file=sa.key
             --service-account-issuer=https://kubernetes.default.svc.cluster.local
             --kubelet-preferred-address-types=InternalIP
             --kubelet-client-certificate=system.crt --kubelet-client-key=system.key
             --requestheader-client-ca-file=front-ca.crt --requestheader-allowed-names=front-proxy
             --requestheader-username-headers=X-Remote-User --requestheader-group-headers=X-Remote-Group
             --requestheader-extra-headers-prefix=X-Remote-Extra-
             --proxy-client-cert-file=front.crt --proxy-client-key-file=front.key"
        ),
        spec,
    );
    api_server.extend(spec.api_groups.iter().map(|group| format!("--runtime-config={group}=true")));
    let etcd = "etcd --data-dir=/var/lib/etcd --unsafe-no-fsync --heartbeat-interval=10 --election-timeout=50";
    [words(etcd), words("containerd --config containerd.toml"), api_server]
}

pub(super) fn kubelet_command(spec: &Spec) -> Vec<String> {
    let remote = if version::minor(&spec.kubernetes) < 24 { "--container-runtime=remote" } else { "" };
    words(&format!(
        "kubelet --config=kubelet.json --kubeconfig=kubeconfig --node-ip={NODE_ADDRESS} {remote}
         --container-runtime-endpoint=unix:///run/containerd/containerd.sock"
    ))
}

/// What needs the API server to be ready.
pub(super) fn second(spec: &Spec) -> [Vec<String>; 4] {
    let mode = if uses_nftables(spec) { "nftables" } else { "iptables" };
    let client =
        "--kubeconfig=kubeconfig --leader-elect=false --secure-port=0 --kube-api-qps=500 --kube-api-burst=1000";
    [
        gated(
            &format!(
                "kube-controller-manager {client} --root-ca-file=ca.crt --service-account-private-key-file=sa.key
                 --cluster-signing-cert-file=ca.crt --cluster-signing-key-file=ca.key --flex-volume-plugin-dir=/run/flex"
            ),
            spec,
        ),
        gated(&format!("kube-scheduler {client}"), spec),
        // The zeros keep kube-proxy from setting the host's connection-tracking limits.
        gated(
            &format!(
                "kube-proxy --kubeconfig=kubeconfig --proxy-mode={mode} --cluster-cidr={PODS} --masquerade-all
                 --conntrack-max-per-core=0 --conntrack-tcp-timeout-established=0 --conntrack-tcp-timeout-close-wait=0"
            ),
            spec,
        ),
        words("coredns -conf Corefile"),
    ]
}
