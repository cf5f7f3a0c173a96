apiVersion: kwitness/v1
kind: Scenario
name: endless
observe:
  role: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: left-behind}
steps:
- apply: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: left-behind}}
- expect: role != null
- hold: 10m
