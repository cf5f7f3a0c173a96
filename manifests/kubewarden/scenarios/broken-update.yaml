apiVersion: kwitness/v1
kind: Scenario
name: kubewarden/broken-update
summary: An update that does not load leaves the previous version enforcing, even in a new pod, and says so.
include: [../server.yaml]
observe:
  policy: {apiVersion: policies.kubewarden.io/v1, kind: AdmissionPolicy, name: updated}
probes:
  gate:
    admission: {apiVersion: v1, kind: ConfigMap, metadata: {name: probe, labels: {probe: updated}}}
    control: {apiVersion: v1, kind: ConfigMap, metadata: {name: control, labels: {probe: updated, keeper: someone}}}
    deniedBy: keeper policy
    detailed: true
    every: 500ms
    timeout: 15s   # the API server waits 10 s for a webhook whose pod has gone, and its refusal then is an answer
define:
  enforced: gate.outcome == 'denied' && gate.control == 'allowed'
  explained: policy.status.conditions.exists(c, c.status == 'False' && c.message.matches(r'(?i)missing\.wasm|no such file'))
  crashed: serverPods.exists(p, p.status.?containerStatuses.orValue([]).exists(c, c.restartCount > 0))
steps:
- include: {file: ../policy.yaml, with: {name: updated}}
- name: policy in force
  until: policy.status.policyStatus == 'active' && enforced
- patch:
    {apiVersion: policies.kubewarden.io/v1, kind: AdmissionPolicy, name: updated, merge: {spec: {module: "file:///missing.wasm"}}}
- name: update tried
  until: explained || crashed
- remember: {firstPods: "serverPods.map(p, p.metadata.uid)"}
- delete: {apiVersion: v1, kind: Pod, namespace: kubewarden, selector: "kubewarden/policy-server=${namespace}"}
- until: serverPods.all(p, !(p.metadata.uid in firstPods))
- name: a new pod enforces the previous version
  expect: enforced && explained
  within: 25s
- include: {file: ../policy.yaml, with: {name: updated}}
- name: undoing the update is enough
  expect: policy.status.policyStatus == 'active' && condition(policy, 'PolicyUniquelyReachable') && !explained && enforced
  within: 30s
checks:
- name: the previous version is never bypassed
  always: gate.outcome != 'allowed'
  from: policy in force
- name: the status says that the update failed
  always: explained
  within: 20s
  from: update tried
  to: a new pod enforces the previous version
