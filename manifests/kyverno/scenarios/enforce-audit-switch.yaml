apiVersion: kwitness/v1
kind: Scenario
name: kyverno/enforce-audit-switch
summary: What a policy denies under enforce is exactly what it reports under audit, and a compliant pod is never accused.
product: kyverno
repro:
  issue: kyverno-4377
  link: https://github.com/kyverno/kyverno/issues/4377
  check: audit reports what enforce denies
  affected: {productVersion: 1.7.2}
  fixed: {productVersion: 1.7.3}
include:
- ../replaced-pod.yaml
- ../reports.yaml
- file: ../../shared/mode.yaml
  with:
    violator: &map {apiVersion: v1, kind: ConfigMap, metadata: {name: probe, labels: &violating {role: subject, tier: gold}}}
    control: &control {<<: *map, metadata: {name: probe-control}}
    every: 1s
# Six cases, asked as dry runs. Kyverno 1.7 reports on dry runs too, so they have objects of their own.
probes:
  createCompliant: &create
    admission: {<<: *map, metadata: {name: probe-new, labels: &compliant {role: subject, tier: gold, keeper: someone}}}
    control: *control
    deniedBy: no keeper label
    every: 10s   # a step that needs an answer asks at once
    timeout: 15s
  createViolating: {<<: *create, admission: {<<: *map, metadata: {name: probe-new, labels: *violating}}}
  createExempt: {<<: *create, admission: {<<: *map, metadata: {name: probe-new, labels: &exempt {role: subject, tier: tin}}}}
  updateCompliant: &update
    <<: *create
    operation: update
    admission: {<<: *map, metadata: {name: probe-exempt, labels: *compliant}}
    control: &bystander {<<: *map, metadata: {name: probe-bystander}}
  updateViolating: {<<: *update, admission: {<<: *map, metadata: {name: probe-compliant, labels: *violating}}}
  updateExempt: {<<: *update, admission: {<<: *map, metadata: {name: probe-compliant, labels: *exempt}}}
define:
  claimedMode: >-
    condition(policy, 'Ready') ? {'enforce': 'deny', 'audit': 'allow'}[policy.spec.validationFailureAction] : 'none'
  denied: >-
    [['create-compliant', createCompliant], ['create-exempt', createExempt], ['create-violating', createViolating],
     ['update-compliant', updateCompliant], ['update-exempt', updateExempt], ['update-violating', updateViolating]]
      .filter(one, one[1] == 'denied').map(one, one[0])
  reportedAsFailing: results.filter(x, x.result == 'fail').map(x, x.name).sort()
  allAreReported: size(results.map(x, x.name).distinct()) == 6
steps:
# What will be updated is older than the policy, so its first result comes from the update.
- apply:
  - *bystander
  - {<<: *map, metadata: {name: probe-exempt, labels: {<<: *exempt, probe: twin}}}
  - {<<: *map, metadata: {name: probe-compliant, labels: {<<: *compliant, probe: twin}}}
  - {<<: *map, metadata: {name: update-compliant, labels: *exempt}}
  - {<<: *map, metadata: {name: update-violating, labels: *compliant}}
  - {<<: *map, metadata: {name: update-exempt, labels: *compliant}}
- include: {file: ../keeper.yaml, with: {action: enforce}}
- name: policy in force
  until: claimedMode == 'deny' && appliedMode == 'deny'
- until: size(denied) > 0
- remember: {deniedUnderEnforce: denied}
- include:
    file: ../../shared/mode-switch.yaml
    with:
      patch: &patch {apiVersion: kyverno.io/v1, kind: ClusterPolicy, name: gold, merge: {spec: {validationFailureAction: audit}}}
      mode: allow
      step: switch to audit
- name: subjects written
  apply:
  - {<<: *map, metadata: {name: create-compliant, labels: *compliant}}
  - {<<: *map, metadata: {name: create-violating, labels: *violating}}
  - {<<: *map, metadata: {name: create-exempt, labels: *exempt}}
  - {<<: *map, metadata: {name: update-compliant, labels: *compliant}}
  - {<<: *map, metadata: {name: update-violating, labels: *violating}}
  - {<<: *map, metadata: {name: update-exempt, labels: *exempt}}
- {name: audit reports on every subject, expect: allAreReported}
- include:
    file: ../../shared/mode-switch.yaml
    with: {patch: {<<: *patch, merge: {spec: {validationFailureAction: enforce}}}, mode: deny}
- {name: enforce denies the same again, expect: denied == deniedUnderEnforce}
checks:
- name: audit reports what enforce denies
  claim: allAreReported
  implies: reportedAsFailing == deniedUnderEnforce
  from: subjects written
- name: each result is true
  claim: allAreReported
  implies: reported == deserved
  from: subjects written
