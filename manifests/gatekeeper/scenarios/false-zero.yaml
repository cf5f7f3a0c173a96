apiVersion: kwitness/v1
kind: Scenario
name: gatekeeper/false-zero
summary: A Config that only excludes another namespace leaves the count as it was.
include: [../audit.yaml]
repro:
  issue: gatekeeper-2026
  link: https://github.com/open-policy-agent/gatekeeper/issues/2026
  check: the count is true
  affected: {productVersion: 3.8.0}
  fixed: {productVersion: 3.8.1}
steps:
- include: ../template.yaml
- apply: ../constraint.yaml
- include: ../violator.yaml
- {name: counted, until: constraint.status.totalViolations == 1}
- apply:
    apiVersion: config.gatekeeper.sh/v1alpha1
    kind: Config
    metadata: {name: config, namespace: gatekeeper-system}
    spec: {match: [{excludedNamespaces: [kube-system], processes: ["*"]}]}
# The second audit from now began after the Config.
- remember: {before: constraint.status.auditTimestamp}
- until: constraint.status.auditTimestamp > before
- remember: {next: constraint.status.auditTimestamp}
- until: constraint.status.auditTimestamp > next
