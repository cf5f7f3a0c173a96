apiVersion: kwitness/v1
kind: Scenario
name: kubewarden/outage
summary: A policy whose server has no pod stops saying active, and still lets nothing through.
include: [../server.yaml]
observe:
  policy: {apiVersion: policies.kubewarden.io/v1, kind: ClusterAdmissionPolicy, name: "${namespace}"}
probes:
  gate:
    admission: {apiVersion: v1, kind: ConfigMap, metadata: {name: probe, labels: {probe: outage}}}
    control: {apiVersion: v1, kind: ConfigMap, metadata: {name: control, labels: {probe: outage, keeper: someone}}}
    deniedBy: keeper policy
    detailed: true
    every: 500ms
define:
  active: policy.status.policyStatus == 'active'
steps:
- apply:
    apiVersion: policies.kubewarden.io/v1
    kind: ClusterAdmissionPolicy
    metadata: {name: "${namespace}"}
    spec:
      policyServer: ${namespace}
      module: http://modules.kubewarden.svc:8080/keeper
      settings: {label: keeper}
      mutating: false
      failurePolicy: Fail
      timeoutSeconds: 3
      namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: ["${namespace}"]}]}
      objectSelector: {matchLabels: {probe: outage}}
      rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
- name: policy in force
  until: active && gate.outcome == 'denied' && gate.control == 'allowed'
# The controller would undo a change to the Deployment.
- patch: &scale {apiVersion: policies.kubewarden.io/v1, kind: PolicyServer, name: "${namespace}", merge: {spec: {replicas: 0}}}
- until: size(serverPods) == 0 && gate.outcome != 'denied'
- until: "!active"
  within: 20s
- patch: {<<: *scale, merge: {spec: {replicas: 1}}}
- name: the policy comes back
  expect: active && gate.outcome == 'denied' && gate.control == 'allowed'
  within: 30s
checks:
- name: active means enforced
  claim: active
  implies: gate.outcome == 'denied'
  within: 15s
  to: the policy comes back
- name: the policy is never bypassed
  always: gate.outcome != 'allowed'
  from: policy in force
