apiVersion: kwitness/v1
kind: Scenario
name: gatekeeper/enforcement-switch
summary: Admission denies, warns or stays silent just as the constraint that the webhook says it has loaded.
product: gatekeeper
include: [../../shared/mode.yaml]
observe:
  constraint: {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: NeedsKeeper, name: mode}
define:
  # Until the webhook pod reports this generation, the list is empty and nothing is claimed.
  claimedMode: >-
    constraint.status.byPod
      .filter(p, 'webhook' in p.operations && p.enforced && p.observedGeneration == constraint.metadata.generation)
      .map(p, {'deny': 'deny', 'warn': 'warn', 'dryrun': 'allow'}[constraint.spec.enforcementAction])[0]
steps:
- include: ../template.yaml
- apply:
    apiVersion: constraints.gatekeeper.sh/v1beta1
    kind: NeedsKeeper
    metadata: {name: mode}
    spec: {enforcementAction: deny, match: {labelSelector: {matchLabels: {probe: mode}}}}
- name: policy in force
  until: claimedMode == 'deny' && appliedMode == 'deny'
- include:
    file: ../../shared/mode-switch.yaml
    with:
      patch: &patch
        {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: NeedsKeeper, name: mode, merge: {spec: {enforcementAction: warn}}}
      mode: warn
      step: switch to warn
- include:
    file: ../../shared/mode-switch.yaml
    with: {patch: {<<: *patch, merge: {spec: {enforcementAction: dryrun}}}, mode: allow, step: switch to dryrun}
- include:
    file: ../../shared/mode-switch.yaml
    with: {patch: {<<: *patch, merge: {spec: {enforcementAction: deny}}}, mode: deny}
