# One of the guest's forwarded ports, so it holds one cluster at a time.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
networking: {apiServerAddress: 0.0.0.0, apiServerPort: 26443, kubeProxyMode: nftables}
# Under emulation the controllers would lose their leases, the node would be thought dead, and RSA keys take a minute to make.
kubeadmConfigPatches:
- |
  kind: ClusterConfiguration
  featureGates: {PublicKeysECDSA: true}
  apiServer: {extraArgs: {enable-priority-and-fairness: "false"}}
  controllerManager: {extraArgs: {leader-elect: "false", node-monitor-grace-period: 10m}}
  etcd: {local: {extraArgs: {heartbeat-interval: "1000", election-timeout: "5000"}}}
  scheduler: {extraArgs: {leader-elect: "false"}}
- |
  kind: KubeletConfiguration
  nodeStatusUpdateFrequency: 1m
  localStorageCapacityIsolation: false
# kubeadm would give up on the API server after 4 minutes. It reads other limits only in v1beta4, which has another form
# for the kubelet's flags. The patches take the probes off the control plane: one a second keeps an emulated core busy.
kubeadmConfigPatchesJSON6902:
- group: kubeadm.k8s.io
  version: v1beta3
  kind: InitConfiguration
  patch: |
    - {op: replace, path: /apiVersion, value: kubeadm.k8s.io/v1beta4}
    - {op: replace, path: /nodeRegistration/kubeletExtraArgs, value: [{name: housekeeping-interval, value: 1m}]}
    - {op: add, path: /timeouts, value: {controlPlaneComponentHealthCheck: 20m, kubernetesAPICall: 5m}}
    - {op: add, path: /patches, value: {directory: /kind/patches}}
