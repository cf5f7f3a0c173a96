apiVersion: kwitness/v1
kind: Scenario
name: gatekeeper/orphaned-namespace
summary: The violation count stays true when an unrelated object has outlived its namespace.
include: [../audit.yaml]
repro:
  issue: gatekeeper-2292
  link: https://github.com/open-policy-agent/gatekeeper/issues/2292
  check: the count is true
  affected: {productVersion: 3.9.0}
  fixed: {productVersion: 3.10.0}
steps:
- include: ../template.yaml
- apply: ../constraint.yaml
- include: {file: ../violator.yaml, with: {name: first}}
- {name: counted, until: constraint.status.totalViolations == 1}
- fault: {orphan: {namespace: "${namespace}-doomed"}}
- include: {file: ../violator.yaml, with: {name: second}}
