apiVersion: kwitness/v1
kind: Scenario
name: littered
observe:
  role: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: left-behind}
steps:
- expect: role != null
