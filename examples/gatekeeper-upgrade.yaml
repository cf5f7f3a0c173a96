# Needs the real product:
#   kwitness run examples/gatekeeper-upgrade.yaml --product-version 3.9.0
# With builds of your own, put {version} in --chart and --image, so that each side of the upgrade finds its own.
#
# Helm leaves a chart's crds/ folder alone, and kwitness's values turn off the chart's hook that would apply it. So this
# is the upgrade of a user who has turned that hook off and has not applied the new CRDs.
apiVersion: kwitness/v1
kind: Scenario
summary: Gatekeeper's violation count stays true through an upgrade to 3.10.0 that leaves the CRDs as they were.
include: [../manifests/gatekeeper/audit.yaml]
observe:
  auditors: {apiVersion: v1, kind: Pod, namespace: gatekeeper-system, selector: control-plane=audit-controller}
steps:
- include: ../manifests/gatekeeper/template.yaml
- apply: ../manifests/gatekeeper/constraint.yaml
- include: {file: ../manifests/gatekeeper/violator.yaml, with: {name: first}}
- include: {file: ../manifests/gatekeeper/violator.yaml, with: {name: second}}
- {name: counted, until: constraint.status.totalViolations == 2}
- remember: {old: "auditors[0].metadata.name"}
# The new pod may never turn ready, so the step does not wait for that.
- fault: {upgrade: {productVersion: 3.10.0, wait: false}}
- until: auditors.exists(p, p.metadata.name != old && p.status.phase == 'Running')
# The old pod audits too while it lasts, and the two take turns to write. So no single write may be wrong.
- hold: 30s
checks:
- name: every audit counts the violators
  always: constraint.status.totalViolations == size(violators)
  from: counted
