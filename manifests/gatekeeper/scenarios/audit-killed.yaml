apiVersion: kwitness/v1
kind: Scenario
name: gatekeeper/audit-killed
summary: An audit pod that is killed in the middle of a run leaves no false count, and its successor catches up.
include: [../audit.yaml]
steps:
- include: ../template.yaml
- apply: ../constraint.yaml
- include: {file: ../violator.yaml, with: {name: first}}
- {name: counted, until: constraint.status.totalViolations == 1}
# Only an audit lists every kind, so this request shows that one is under way.
- name: kill
  fault:
    api:
      controller: {name: gatekeeper-audit, namespace: gatekeeper-system}
      verb: list
      resource: configmaps
      do: killAfter
- await: kill
- include: {file: ../violator.yaml, with: {name: second}}
- {name: the next pod counts again, expect: constraint.status.totalViolations == 2}
checks:
- name: a restart changes no count
  always: constraint.status.totalViolations >= 1
  from: counted
