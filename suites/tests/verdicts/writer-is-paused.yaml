# right: inconclusive. The paused workload may write the status, and never gets to.
# says: never healed
# says: add a `heal` step
apiVersion: kwitness/v1
kind: Scenario
include: [../scenarios/parts/web.yaml]
install:
- manifests:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata: {name: writer}
    rules: [{apiGroups: [""], resources: [configmaps], verbs: [patch]}]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: RoleBinding
    metadata: {name: writer}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: writer}
    subjects: [{kind: ServiceAccount, name: default}]
observe:
  status: {apiVersion: v1, kind: ConfigMap, name: status}
  fact: {apiVersion: v1, kind: ConfigMap, name: fact}
steps:
- apply:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: fact}, data: {count: "1"}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: status}, data: {count: "1"}}
- fault: {pause: {selector: app=web}}
- patch: {apiVersion: v1, kind: ConfigMap, name: fact, merge: {data: {count: "2"}}}
checks:
- {name: the count follows, claim: status.data.count, equals: fact.data.count, within: 2s}
