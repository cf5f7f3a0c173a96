apiVersion: kwitness/v1
kind: Scenario
name: gatekeeper/bad-policy
summary: A template whose Rego does not compile says so, and harms no constraint before or after it.
product: gatekeeper
observe:
  before: {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: NeedsKeeper, name: before}
  after: {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: NeedsKeeper, name: after}
  bad: {apiVersion: templates.gatekeeper.sh/v1, kind: ConstraintTemplate, name: broken}
define:
  beforeInForce: before.status.byPod.exists(p, 'webhook' in p.operations && p.enforced)
  afterInForce: after.?status.?byPod.orValue([]).exists(p, 'webhook' in p.operations && p.enforced)
  badNoticed: size(bad.status.byPod) > 0
  badInForce: bad.status.byPod.exists(p, !has(p.errors))
  badExplained: bad.status.byPod.exists(p, has(p.errors) && p.errors[0].message != '')
steps:
# The real webhook refuses such a template while it is up. It fails open, so one gets in during any outage;
# exempting this one template from the webhook has the same effect.
- patch:
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    name: gatekeeper-validating-webhook-configuration
    json:
    - {op: test, path: /webhooks/0/name, value: validation.gatekeeper.sh}
    - {op: add, path: /webhooks/0/objectSelector, value: {matchExpressions: [{key: unchecked, operator: DoesNotExist}]}}
- include: ../template.yaml
- include:
    file: ../../shared/bad-policy.yaml
    with:
      before: &constraint
        apiVersion: constraints.gatekeeper.sh/v1beta1
        kind: NeedsKeeper
        metadata: {name: before}
        spec: {match: {labelSelector: {matchLabels: {probe: before}}}}
      bad:
        apiVersion: templates.gatekeeper.sh/v1
        kind: ConstraintTemplate
        metadata: {name: broken, labels: {unchecked: "true"}}
        spec:
          crd: {spec: {names: {kind: Broken}}}
          targets:
          - target: admission.k8s.gatekeeper.sh
            rego: |
              package broken
              violation[{"msg": "never"}] { input.review.object.metadata.name ==
      after: {<<: *constraint, metadata: {name: after}, spec: {match: {labelSelector: {matchLabels: {probe: after}}}}}
