apiVersion: kwitness/v1
kind: Scenario
name: securecodebox/cluster-wide
summary: With the rights that the operator is installed with, a clusterWide scan gets a state and holds up no other.
include:
- {file: ../truth.yaml, with: {noHookCompletes: true}}
- ../scan-type.yaml
- {file: ../scan-type.yaml, with: {scope: Cluster}}
steps:
- include: {file: ../start.yaml, with: {name: before}}
- until: "'before' in done"
  within: 90s
- apply:
    apiVersion: execution.securecodebox.io/v1
    kind: Scan
    metadata: {name: wide}
    spec: {resourceMode: clusterWide, scanType: probe, parameters: [first], env: [{name: SCAN_NAME, value: wide}]}
- include: {file: ../start.yaml, with: {name: after}}
- {name: every scan gets a state, expect: size(begun) == 3, within: 30s}
- {until: ended, within: 90s}
