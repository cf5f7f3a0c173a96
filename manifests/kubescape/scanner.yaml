# kwitness's scanner, where the operator expects the real one. It serves the reference and the real operator alike.
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Namespace, metadata: {name: kubescape}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: scanner, namespace: kubescape}}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: kubescape-scanner}
  rules: [{apiGroups: [apps], resources: [deployments], verbs: [list]}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: {name: kubescape-scanner}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kubescape-scanner}
  subjects: &scanner [{kind: ServiceAccount, name: scanner, namespace: kubescape}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: {name: scanner, namespace: kubescape}
  rules:
  - {apiGroups: [""], resources: [configmaps], resourceNames: [orders], verbs: [get]}
  - {apiGroups: [""], resources: [configmaps], verbs: [list, create, patch]}   # its records
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: scanner, namespace: kubescape}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: scanner}
  subjects: *scanner
- apiVersion: v1
  kind: Service
  metadata: {name: kubescape, namespace: kubescape}
  spec: {selector: {app: scanner}, ports: [{port: 8080}]}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: scanner, namespace: kubescape}
  spec:
    selector: {matchLabels: {app: scanner}}
    template:
      metadata: {labels: {app: scanner}}
      spec:
        serviceAccountName: scanner
        containers:
        - name: scanner
          image: "${workload}"
          command: [/kwitness, component, kubescape-scanner]
          readinessProbe: {httpGet: {path: /readyz, port: 8080}, periodSeconds: 1, timeoutSeconds: 10}
          securityContext:
            {runAsNonRoot: true, readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
