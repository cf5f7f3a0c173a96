apiVersion: kwitness/v1
kind: Scenario
summary: An object outlives its namespace, and recording goes on through a restart of the API server.
observe:
  home: {apiVersion: v1, kind: Namespace, name: "${namespace}-doomed"}
  orphan: {apiVersion: v1, kind: ConfigMap, name: orphan, namespace: "${namespace}-doomed"}
  note: {apiVersion: v1, kind: ConfigMap, name: note}
  # Once this lease is deleted, the API server makes it again with the identity of its process. A client that knocks
  # could miss a restart, since the new process listens at once.
  servers: &lease
    apiVersion: coordination.k8s.io/v1
    kind: Lease
    namespace: kube-system
    selector: apiserver.kubernetes.io/identity=kube-apiserver
steps:
- fault: {orphan: {namespace: "${namespace}-doomed"}}
- {name: orphan, expect: home == null && orphan != null, within: 0s}
- until: size(servers) == 1
- remember: {first: "servers[0].spec.holderIdentity"}
- fault: {restartApiServer: {}}
  within: 2m
- delete: *lease
- {name: the API server is a new process, expect: "size(servers) == 1 && servers[0].spec.holderIdentity != first"}
- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: note}}
- {name: watches go on, expect: note != null}
