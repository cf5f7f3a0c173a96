# right: inconclusive. The check does not say what it means that the child does not exist.
# says: child != null
apiVersion: kwitness/v1
kind: Scenario
observe:
  parent: {apiVersion: v1, kind: ConfigMap, name: parent}
  child: {apiVersion: v1, kind: ConfigMap, name: child}
steps:
- apply:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: child}, data: {state: Ready}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: parent}, data: {state: Ready}}
- delete: {apiVersion: v1, kind: ConfigMap, name: child}
checks:
- {name: ready means a ready child, claim: parent.data.state == 'Ready', implies: child.data.state == 'Ready', within: 2s}
