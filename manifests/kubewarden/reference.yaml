# kwitness's reference for Kubewarden. Names and labels are those of the real product, so scenarios reach both alike.
apiVersion: v1
kind: List
items:
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: policyservers.policies.kubewarden.io}
  spec:
    group: policies.kubewarden.io
    scope: Cluster
    names: {kind: PolicyServer, plural: policyservers}
    versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              required: [image, replicas]
              properties: {image: {type: string}, replicas: {type: integer, minimum: 0}}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: admissionpolicies.policies.kubewarden.io}
  spec:
    group: policies.kubewarden.io
    scope: Namespaced
    names: {kind: AdmissionPolicy, plural: admissionpolicies}
    versions: &policy
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              required: [module]
              properties:
                module: {type: string}
                policyServer: {type: string, default: default}
                mode: {type: string, enum: [protect, monitor], default: protect}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
- apiVersion: apiextensions.k8s.io/v1
  kind: CustomResourceDefinition
  metadata: {name: clusteradmissionpolicies.policies.kubewarden.io}
  spec:
    group: policies.kubewarden.io
    scope: Cluster
    names: {kind: ClusterAdmissionPolicy, plural: clusteradmissionpolicies}
    versions: *policy
- {apiVersion: v1, kind: Namespace, metadata: {name: kubewarden}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: controller, namespace: kubewarden}}
- {apiVersion: v1, kind: ServiceAccount, metadata: {name: policy-server, namespace: kubewarden}}
# The controller fills it in. It is listed here so that it is removed with the rest.
- apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata: {name: kubewarden-controller-validating-webhook-configuration}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRole
  metadata: {name: kubewarden-controller}
  rules:
  - apiGroups: [policies.kubewarden.io]
    resources: [policyservers, admissionpolicies, clusteradmissionpolicies]
    verbs: [get, list, watch]
  - apiGroups: [policies.kubewarden.io]
    resources: [admissionpolicies/status, clusteradmissionpolicies/status]
    verbs: [update]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    verbs: [list, watch, create, patch, delete]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: {name: controller, namespace: kubewarden}
  rules:
  - {apiGroups: [""], resources: [secrets], verbs: [get, create]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get, create, patch]}
  - {apiGroups: [""], resources: [services], verbs: [create, patch]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch]}
  - {apiGroups: [apps], resources: [deployments], verbs: [watch, create, patch]}
- apiVersion: rbac.authorization.k8s.io/v1
  kind: Role
  metadata: {name: policy-server, namespace: kubewarden}
  rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: ClusterRoleBinding
  metadata: {name: kubewarden-controller}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: kubewarden-controller}
  subjects: &controller [{kind: ServiceAccount, name: controller, namespace: kubewarden}]
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: controller, namespace: kubewarden}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: controller}
  subjects: *controller
- apiVersion: rbac.authorization.k8s.io/v1
  kind: RoleBinding
  metadata: {name: policy-server, namespace: kubewarden}
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: policy-server}
  subjects: [{kind: ServiceAccount, name: policy-server, namespace: kubewarden}]
- apiVersion: v1
  kind: Service
  metadata: {name: kubewarden-controller-webhook-service, namespace: kubewarden}
  spec: {selector: &labels {app.kubernetes.io/name: kubewarden-controller}, ports: [{port: 443, targetPort: 9443}]}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: kubewarden-controller, namespace: kubewarden}
  spec:
    selector: {matchLabels: *labels}
    template:
      metadata: {labels: *labels}
      spec:
        serviceAccountName: controller
        containers:
        - name: controller
          image: "${workload}"
          command: [/kwitness, component, kubewarden-controller]
          args: ${defects}
          readinessProbe: {tcpSocket: {port: 9443}, periodSeconds: 1, timeoutSeconds: 10}
          securityContext:
            {runAsNonRoot: true, readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
