# right: fail. The paused workload may not write the status, so it is no excuse.
apiVersion: kwitness/v1
kind: Scenario
include: [../scenarios/parts/web.yaml]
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
