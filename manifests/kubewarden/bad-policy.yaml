# The shared bad-policy steps and checks with a Kubewarden policy that cannot load, which is then repaired.
apiVersion: kwitness/v1
kind: Fragment
parameters:
  module: http://modules.kubewarden.svc:8080/keeper
  settings: {label: keeper}
  cause: ""            # a pattern found in a status that says what is wrong
  env: []              # for the policy server
include: [{file: server.yaml, with: {env: "${env}"}}]
observe:
  before: {apiVersion: policies.kubewarden.io/v1, kind: AdmissionPolicy, name: before}
  bad: {apiVersion: policies.kubewarden.io/v1, kind: AdmissionPolicy, name: bad}
  after: {apiVersion: policies.kubewarden.io/v1, kind: AdmissionPolicy, name: after}
probes:
  repairedGate:
    admission: {apiVersion: v1, kind: ConfigMap, metadata: {name: probe, labels: {probe: bad}}}
    control: {apiVersion: v1, kind: ConfigMap, metadata: {name: control, labels: {probe: bad, keeper: someone}}}
    deniedBy: keeper policy
    every: 1s
define:
  beforeInForce: before.?status.?policyStatus.orValue('') == 'active'
  badInForce: bad.?status.?policyStatus.orValue('') == 'active'
  afterInForce: after.?status.?policyStatus.orValue('') == 'active'
  badExplained: bad.?status.?conditions.orValue([]).exists(c, c.status == 'False' && c.message.matches(r'${cause}'))
  restarts: serverPods.map(p, has(p.status.containerStatuses), p.status.containerStatuses[0].restartCount)
  badNoticed: badExplained || badInForce || restarts.exists(count, count > 0)
steps:
- include:
    file: ../shared/bad-policy.yaml
    with:
      deniedBy: keeper policy
      # The probe has the label, so the bad policy's webhook has no other reason to refuse it.
      loadError: -bad\.kubewarden\.admission
      within: 30s
      patience: 35s
      before: &policy
        apiVersion: policies.kubewarden.io/v1
        kind: AdmissionPolicy
        metadata: {name: before}
        spec: &spec
          policyServer: ${namespace}
          module: http://modules.kubewarden.svc:8080/keeper
          settings: {label: keeper}
          mutating: false
          objectSelector: {matchLabels: {probe: before}}
          rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
      bad:
        <<: *policy
        metadata: {name: bad}
        spec: {<<: *spec, module: "${module}", settings: "${settings}", objectSelector: {matchLabels: {probe: bad}}}
      after: {<<: *policy, metadata: {name: after}, spec: {<<: *spec, objectSelector: {matchLabels: {probe: after}}}}
- include: {file: policy.yaml, with: {name: bad}}
- name: a repair is enough
  expect: badInForce && !badExplained && repairedGate == 'denied'
  within: 30s
checks:
- name: the server does not keep crashing
  each: {pod: serverPods}
  always: pod.status.?containerStatuses.orValue([]).all(c, c.restartCount < 2)
