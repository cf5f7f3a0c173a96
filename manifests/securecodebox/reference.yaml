# kwitness's reference for secureCodeBox. Names and labels are those of the real chart, so scenarios reach both alike.
apiVersion: v1
kind: List
items:
- &crd
  apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: scans.execution.securecodebox.io}
  spec: &spec
    group: execution.securecodebox.io
    scope: Namespaced
    names: {kind: Scan, plural: scans}
    versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
- <<: *crd
  metadata: {name: scantypes.execution.securecodebox.io}
  spec: {<<: *spec, names: {kind: ScanType, plural: scantypes}}
- <<: *crd
  metadata: {name: clusterscantypes.execution.securecodebox.io}
  spec: {<<: *spec, scope: Cluster, names: {kind: ClusterScanType, plural: clusterscantypes}}
- <<: *crd
  metadata: {name: parsedefinitions.execution.securecodebox.io}
  spec: {<<: *spec, names: {kind: ParseDefinition, plural: parsedefinitions}}
- <<: *crd
  metadata: {name: clusterparsedefinitions.execution.securecodebox.io}
  spec: {<<: *spec, scope: Cluster, names: {kind: ClusterParseDefinition, plural: clusterparsedefinitions}}
- <<: *crd
  metadata: {name: scancompletionhooks.execution.securecodebox.io}
  spec: {<<: *spec, names: {kind: ScanCompletionHook, plural: scancompletionhooks}}
- <<: *crd
  metadata: {name: clusterscancompletionhooks.execution.securecodebox.io}
  spec: {<<: *spec, scope: Cluster, names: {kind: ClusterScanCompletionHook, plural: clusterscancompletionhooks}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: securecodebox-operator, namespace: securecodebox-system}}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: securecodebox-operator}
  rules:
  - {apiGroups: &group [execution.securecodebox.io], resources: [scans], verbs: [get, list, watch, patch]}
  - {apiGroups: *group, resources: [scans/status], verbs: [get, patch]}
  - {apiGroups: *group, resources: [scantypes, clusterscantypes, parsedefinitions, clusterparsedefinitions], verbs: [get]}
  - {apiGroups: *group, resources: [scancompletionhooks, clusterscancompletionhooks], verbs: [get, list]}
  - {apiGroups: [batch], resources: [jobs], verbs: [list, watch, create]}
  - {apiGroups: [""], resources: [pods], verbs: [get]}   # only to grant it to lurkers
  - apiGroups: ["", rbac.authorization.k8s.io]
    resources: [serviceaccounts, roles, rolebindings]
    resourceNames: [lurker, parser, scan-completion-hook]
    verbs: [create, patch]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: {name: securecodebox-operator}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: securecodebox-operator}
  subjects: [{kind: ServiceAccount, name: securecodebox-operator, namespace: securecodebox-system}]
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: securecodebox-controller-manager, namespace: securecodebox-system}
  spec:
    selector: {matchLabels: {control-plane: securecodebox-controller-manager}}
    template:
      metadata: {labels: {control-plane: securecodebox-controller-manager}}
      spec:
        serviceAccountName: securecodebox-operator
        containers:
        - name: manager
          image: "${workload}"
          command: [/kwitness, component, securecodebox-operator]
          args: ${defects}
          env:
          - {name: LURKER_IMAGE, value: "${workload}"}
          - {name: S3_ENDPOINT, value: store.securecodebox-system.svc}
          - {name: S3_PORT, value: "9000"}
          - {name: S3_BUCKET, value: securecodebox}
          - {name: MINIO_ACCESS_KEY, valueFrom: {secretKeyRef: {name: store, key: accesskey}}}
          - {name: MINIO_SECRET_KEY, valueFrom: {secretKeyRef: {name: store, key: secretkey}}}
          readinessProbe: {httpGet: {path: /readyz, port: 8081}, periodSeconds: 1, timeoutSeconds: 10}
          securityContext:
            {runAsNonRoot: true, readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
