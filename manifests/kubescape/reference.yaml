# kwitness's reference for the Kubescape operator. Names and labels are those of the real chart.
apiVersion: v1
kind: List
items:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: operatorcommands.kubescape.io}
  spec:
    group: kubescape.io
    scope: Namespaced
    names: {kind: OperatorCommand, plural: operatorcommands}
    versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: operator, namespace: kubescape}}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: {name: operator, namespace: kubescape}
  rules:
  - {apiGroups: [kubescape.io], resources: [operatorcommands], verbs: [get, list, watch]}
  - {apiGroups: [kubescape.io], resources: [operatorcommands/status], verbs: [patch, update]}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: operator, namespace: kubescape}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: operator}
  subjects: [{kind: ServiceAccount, name: operator, namespace: kubescape}]
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: operator, namespace: kubescape}
  spec:
    selector: {matchLabels: {app: operator}}
    template:
      metadata: {labels: {app: operator}}
      spec:
        serviceAccountName: operator
        containers:
        - name: operator
          image: "${workload}"
          command: [/kwitness, component, kubescape-operator]
          args: ${defects}
          readinessProbe: {httpGet: {path: /readyz, port: 8000}, periodSeconds: 1, timeoutSeconds: 10}
          securityContext:
            {runAsNonRoot: true, readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
