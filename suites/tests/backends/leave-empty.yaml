apiVersion: kwitness/v1
kind: Scenario
summary: Leaves objects that look like Kubernetes' own, since they have no writer or have an owner that stays.
observe:
  home: {apiVersion: v1, kind: Namespace, name: default}
steps:
- until: home != null
- remember: {owner: home.metadata.uid}
- apply:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: left, namespace: default}}
  - {apiVersion: v1, kind: Secret, metadata: {name: left, namespace: default}}
  - {apiVersion: v1, kind: Endpoints, metadata: {name: left, namespace: default}}
  - {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: left, namespace: kube-system}}
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: left-controller, namespace: kube-system}}
  - apiVersion: v1
    kind: ConfigMap
    metadata:
      name: left
      namespace: kube-public
      ownerReferences: [{apiVersion: v1, kind: Namespace, name: default, uid: "${owner}"}]
- expect: true
