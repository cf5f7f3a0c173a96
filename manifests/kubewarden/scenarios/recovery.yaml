apiVersion: kwitness/v1
kind: Scenario
name: kubewarden/recovery
summary: Deleting a bad policy is enough for the policy that came after it.
include: [../server.yaml]
observe:
  bad: {apiVersion: policies.kubewarden.io/v1, kind: AdmissionPolicy, name: bad}
  after: {apiVersion: policies.kubewarden.io/v1, kind: AdmissionPolicy, name: after}
probes:
  gate:
    admission: {apiVersion: v1, kind: ConfigMap, metadata: {name: probe, labels: {probe: after}}}
    control: {apiVersion: v1, kind: ConfigMap, metadata: {name: control, labels: {probe: after, keeper: someone}}}
    deniedBy: keeper policy
    every: 500ms
steps:
- include: {file: ../policy.yaml, with: {name: bad, module: "file:///missing.wasm"}}
- until: >-
    serverPods.exists(p, p.status.?containerStatuses.orValue([]).exists(c, c.restartCount > 0))
    || bad.status.conditions.exists(c, c.message.contains('missing.wasm'))
- include: {file: ../policy.yaml, with: {name: after}}
- until: has(after.status.policyStatus)
- delete: {apiVersion: policies.kubewarden.io/v1, kind: AdmissionPolicy, name: bad}
- name: deleting the bad policy is enough
  expect: >-
    bad == null && after.status.policyStatus == 'active' && gate == 'denied'
    && size(serverPods) == 1 && condition(serverPods[0], 'Ready')
  within: 30s
