apiVersion: kwitness/v1
kind: Scenario
observe:
  note: {apiVersion: v1, kind: ConfigMap, name: note}
steps:
- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: note}}
- expect: note != null
