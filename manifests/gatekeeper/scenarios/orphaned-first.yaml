apiVersion: kwitness/v1
kind: Scenario
name: gatekeeper/orphaned-first
summary: A count appears although a custom resource had outlived its namespace before the constraint was made.
include: [{file: ../audit.yaml, with: {from: loaded, within: 20s}}]
repro:
  issue: gatekeeper-2120
  link: https://github.com/open-policy-agent/gatekeeper/issues/2120
  defect: gatekeeper-2292
  check: the count is true
  affected: {productVersion: 3.9.0}
  fixed: {productVersion: 3.10.0}
steps:
- include: ../template.yaml
- apply:
    apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: leftovers.kwitness.invalid}
    spec:
      group: kwitness.invalid
      scope: Namespaced
      names: {kind: Leftover, plural: leftovers}
      versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
- fault:
    orphan:
      namespace: ${namespace}-doomed
      objects: [{apiVersion: kwitness.invalid/v1, kind: Leftover, metadata: {name: orphan}}]
- include: ../violator.yaml
- apply: ../constraint.yaml
- {name: loaded, until: "constraint.status.byPod.exists(p, 'audit' in p.operations)"}
