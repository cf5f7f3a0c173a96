apiVersion: kwitness/v1
kind: Scenario
alone: true
observe:
  maps: {apiVersion: v1, kind: ConfigMap, fields: metadata.name=left, namespace: "*"}
  secret: {apiVersion: v1, kind: Secret, name: left, namespace: default}
  endpoints: {apiVersion: v1, kind: Endpoints, name: left, namespace: default}
  lease: {apiVersion: coordination.k8s.io/v1, kind: Lease, name: left, namespace: kube-system}
  account: {apiVersion: v1, kind: ServiceAccount, name: left-controller, namespace: kube-system}
steps:
- {expect: size(maps) == 0 && secret == null && endpoints == null && lease == null && account == null, within: 5s}
