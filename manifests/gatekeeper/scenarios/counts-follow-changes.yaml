apiVersion: kwitness/v1
kind: Scenario
name: gatekeeper/counts-follow-changes
summary: The count and the list follow creation, repair and deletion, also past the list's cap of 20.
include: [../audit.yaml]
define:
  listed: constraint.status.?violations.orValue([]).map(v, v.name)
checks:
- name: the list is true
  # Which 20 are listed is the product's choice.
  claim: "{'true entries': size(listed.distinct().filter(n, n in violators)), 'entries': size(listed)}"
  equals: "[size(violators) < 20 ? size(violators) : 20].map(n, {'true entries': n, 'entries': n})[0]"
  within: 12s
  from: counted
steps:
- include: ../template.yaml
- apply: ../constraint.yaml
- {name: counted, until: constraint.status.totalViolations == 0}
- include: {file: ../violator.yaml, with: {name: repaired}}
- include: {file: ../violator.yaml, with: {name: deleted}}
- {name: creation is counted, expect: constraint.status.totalViolations == 2, within: 20s}
- patch: {apiVersion: v1, kind: ConfigMap, name: repaired, merge: {metadata: {labels: {keeper: someone}}}}
- {name: a repair is counted, expect: "listed == ['deleted']", within: 20s}
- apply:
  - &subject {apiVersion: v1, kind: ConfigMap, metadata: {name: many-01, labels: &many {role: subject}}}
  - {<<: *subject, metadata: {name: many-02, labels: *many}}
  - {<<: *subject, metadata: {name: many-03, labels: *many}}
  - {<<: *subject, metadata: {name: many-04, labels: *many}}
  - {<<: *subject, metadata: {name: many-05, labels: *many}}
  - {<<: *subject, metadata: {name: many-06, labels: *many}}
  - {<<: *subject, metadata: {name: many-07, labels: *many}}
  - {<<: *subject, metadata: {name: many-08, labels: *many}}
  - {<<: *subject, metadata: {name: many-09, labels: *many}}
  - {<<: *subject, metadata: {name: many-10, labels: *many}}
  - {<<: *subject, metadata: {name: many-11, labels: *many}}
  - {<<: *subject, metadata: {name: many-12, labels: *many}}
  - {<<: *subject, metadata: {name: many-13, labels: *many}}
  - {<<: *subject, metadata: {name: many-14, labels: *many}}
  - {<<: *subject, metadata: {name: many-15, labels: *many}}
  - {<<: *subject, metadata: {name: many-16, labels: *many}}
  - {<<: *subject, metadata: {name: many-17, labels: *many}}
  - {<<: *subject, metadata: {name: many-18, labels: *many}}
  - {<<: *subject, metadata: {name: many-19, labels: *many}}
  - {<<: *subject, metadata: {name: many-20, labels: *many}}
  - {<<: *subject, metadata: {name: many-21, labels: *many}}
  - {<<: *subject, metadata: {name: many-22, labels: *many}}
  - {<<: *subject, metadata: {name: many-23, labels: *many}}
- {name: the count passes the cap, expect: constraint.status.totalViolations == 24, within: 20s}
- delete: {apiVersion: v1, kind: ConfigMap, selector: role=subject}
