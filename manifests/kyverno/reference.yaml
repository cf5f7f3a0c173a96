# kwitness's reference for Kyverno. Names are those of the current chart, so scenarios reach both alike.
apiVersion: v1
kind: List
items:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: clusterpolicies.kyverno.io}
  spec:
    group: kyverno.io
    scope: Cluster
    names: {kind: ClusterPolicy, plural: clusterpolicies}
    versions:
    - &version
      name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: ephemeralreports.reports.kyverno.io}
  spec:
    group: reports.kyverno.io
    scope: Namespaced
    names: {kind: EphemeralReport, plural: ephemeralreports}
    versions: [{<<: *version, subresources: {}}]
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: policyreports.wgpolicyk8s.io}
  spec:
    group: wgpolicyk8s.io
    scope: Namespaced
    names: {kind: PolicyReport, plural: policyreports}
    versions: [{<<: *version, name: v1alpha2, subresources: {}}]
- {apiVersion: v1, kind: Namespace, metadata: {name: kyverno}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: admission, namespace: kyverno}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: reports, namespace: kyverno}}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: kyverno-admission}
  rules:
  - {apiGroups: [kyverno.io], resources: [clusterpolicies], verbs: [get, list, watch]}
  - {apiGroups: [kyverno.io], resources: [clusterpolicies/status], verbs: [update]}
  - {apiGroups: [reports.kyverno.io], resources: [ephemeralreports], verbs: [create]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
  - {apiGroups: ["", apps], resources: &subjects [configmaps, pods, deployments, statefulsets], verbs: [get]}
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    resourceNames: [kyverno-resource-validating-webhook-cfg]
    verbs: [get, create, patch]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: kyverno-reports}
  rules:
  - {apiGroups: [kyverno.io], resources: [clusterpolicies], verbs: [list, watch]}
  - {apiGroups: [reports.kyverno.io], resources: [ephemeralreports], verbs: [list, watch, delete]}
  - {apiGroups: [wgpolicyk8s.io], resources: [policyreports], verbs: [list, watch, create, patch, delete]}
  - {apiGroups: ["", apps], resources: *subjects, verbs: [list, watch]}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: {name: admission, namespace: kyverno}
  rules: [{apiGroups: [""], resources: [secrets], verbs: [get, create]}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: {name: kyverno-admission}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kyverno-admission}
  subjects: &admission [{kind: ServiceAccount, name: admission, namespace: kyverno}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: admission, namespace: kyverno}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: admission}
  subjects: *admission
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: {name: kyverno-reports}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kyverno-reports}
  subjects: [{kind: ServiceAccount, name: reports, namespace: kyverno}]
- apiVersion: v1
  kind: Service
  metadata: {name: kyverno-svc, namespace: kyverno}
  spec: {selector: &admitting {app.kubernetes.io/component: admission-controller}, ports: [{port: 443, targetPort: 9443}]}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: kyverno-admission-controller, namespace: kyverno}
  spec:
    selector: {matchLabels: *admitting}
    template:
      metadata: {labels: *admitting}
      spec:
        serviceAccountName: admission
        containers:
        - &container
          name: kyverno
          image: "${workload}"
          command: [/kwitness, component, kyverno-admission]
          args: ${defects}
          readinessProbe: {httpGet: {path: /readyz, port: 9090}, periodSeconds: 1, timeoutSeconds: 10}
          securityContext:
            {runAsNonRoot: true, readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: kyverno-reports-controller, namespace: kyverno}
  spec:
    selector: {matchLabels: &reporting {app.kubernetes.io/component: reports-controller}}
    template:
      metadata: {labels: *reporting}
      spec:
        serviceAccountName: reports
        containers: [{<<: *container, name: controller, command: [/kwitness, component, kyverno-reports]}]
# The admission controller fills this in. It is made here so that it is removed with the rest.
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata: {name: kyverno-resource-validating-webhook-cfg}
