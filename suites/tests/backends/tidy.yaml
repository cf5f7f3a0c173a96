apiVersion: kwitness/v1
kind: Scenario
name: tidy
observe:
  namespaces: {apiVersion: v1, kind: Namespace}
  made: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: left-behind}
  found: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, name: view}
steps:
- expect: namespaces.filter(n, n.metadata.name.startsWith('kwitness-')).map(n, n.metadata.name) == ['${namespace}']
  within: 5s
- {expect: made == null, within: 5s}
- {expect: "found.metadata.labels.touched == 'yes'", within: 5s}
