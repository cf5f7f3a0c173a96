# kwitness's reference for Gatekeeper. Names and labels are those of the real chart, so scenarios reach both alike.
apiVersion: v1
kind: List
items:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: constrainttemplates.templates.gatekeeper.sh}
  spec:
    group: templates.gatekeeper.sh
    scope: Cluster
    names: {kind: ConstraintTemplate, plural: constrainttemplates}
    versions:
    - &version
      name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: configs.config.gatekeeper.sh}
  spec:
    group: config.gatekeeper.sh
    scope: Namespaced
    names: {kind: Config, plural: configs}
    versions: [{<<: *version, name: v1alpha1}]
- {apiVersion: v1, kind: Namespace, metadata: {name: gatekeeper-system}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: audit, namespace: gatekeeper-system}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: webhook, namespace: gatekeeper-system}}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: gatekeeper-audit}
  rules:
  - {apiGroups: ["*"], resources: ["*"], verbs: [list]}   # an audit looks at everything
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [create, patch]}
  - &namespaces {apiGroups: [""], resources: [namespaces], verbs: [get]}
  - &read
    apiGroups: [templates.gatekeeper.sh, constraints.gatekeeper.sh, config.gatekeeper.sh]
    resources: ["*"]
    verbs: [get, list, watch]
  - &status {apiGroups: [templates.gatekeeper.sh, constraints.gatekeeper.sh], resources: ["*/status"], verbs: [patch, update]}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: gatekeeper-webhook}
  rules:
  - *namespaces
  - *read
  - *status
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [gatekeeper-validating-webhook-configuration]
    verbs: [create, patch]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: {name: webhook, namespace: gatekeeper-system}
  rules: [{apiGroups: [""], resources: [secrets], verbs: [get, create]}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: {name: gatekeeper-audit}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gatekeeper-audit}
  subjects: [{kind: ServiceAccount, name: audit, namespace: gatekeeper-system}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: {name: gatekeeper-webhook}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: gatekeeper-webhook}
  subjects: &webhook [{kind: ServiceAccount, name: webhook, namespace: gatekeeper-system}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: webhook, namespace: gatekeeper-system}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: webhook}
  subjects: *webhook
- apiVersion: v1
  kind: Service
  metadata: {name: gatekeeper-webhook-service, namespace: gatekeeper-system}
  spec: {selector: {control-plane: controller-manager}, ports: [{port: 443, targetPort: 8443}]}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: gatekeeper-audit, namespace: gatekeeper-system}
  spec:
    selector: {matchLabels: {control-plane: audit-controller}}
    template:
      metadata: {labels: {control-plane: audit-controller}}
      spec:
        serviceAccountName: audit
        containers:
        - &container
          name: manager
          image: "${workload}"
          command: [/kwitness, component, gatekeeper-audit]
          args: ${defects}
          readinessProbe: {httpGet: {path: /readyz, port: 9090}, periodSeconds: 1, timeoutSeconds: 10}
          securityContext:
            {runAsNonRoot: true, readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: gatekeeper-controller-manager, namespace: gatekeeper-system}
  spec:
    selector: {matchLabels: {control-plane: controller-manager}}
    template:
      metadata: {labels: {control-plane: controller-manager}}
      spec:
        serviceAccountName: webhook
        containers: [{<<: *container, command: [/kwitness, component, gatekeeper-webhook]}]
