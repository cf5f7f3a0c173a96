apiVersion: kwitness/v1
kind: Scenario
name: kyverno/results-follow-changes
summary: Report results follow a repair, and go when their object or their policy is deleted.
product: kyverno
parameters:
  within: 20s
include: [../reports.yaml]
steps:
- apply:
  - &map {apiVersion: v1, kind: ConfigMap, metadata: {name: kept, labels: &violating {role: subject, tier: gold}}}
  - {<<: *map, metadata: {name: repaired, labels: *violating}}
  - {<<: *map, metadata: {name: deleted, labels: *violating}}
- include: {file: ../keeper.yaml, with: {background: true}}
- until: condition(policy, 'Ready')
- {name: stored objects are reported, expect: reported == deserved}
- patch: {apiVersion: v1, kind: ConfigMap, name: repaired, merge: {metadata: {labels: {keeper: someone}}}}
- {name: a repair is reported, expect: reported == deserved}
- delete: {apiVersion: v1, kind: ConfigMap, name: deleted}
- {name: a deleted object's results go, expect: "size(subjects) == 2 && reported == deserved", within: "${within}"}
- delete: {apiVersion: kyverno.io/v1, kind: ClusterPolicy, name: gold}
- {name: a deleted policy's results go, expect: size(reported) == 0, within: "${within}"}
