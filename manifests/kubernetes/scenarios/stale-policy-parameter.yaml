apiVersion: kwitness/v1
kind: Scenario
name: kubernetes/stale-policy-parameter
summary: An admission policy still follows its ConfigMap after its binding is made again.
# The cluster is fresh because the defect lasts for the life of the API server.
# 1.29 serves these policies only as a beta, behind a gate.
parameters: {version: v1, cluster: {fresh: true}, releases: ">=1.30"}
cluster: ${cluster}
requires: {kubernetes: "${releases}"}
repro:
  issue: k8s-130887
  link: https://github.com/kubernetes/kubernetes/issues/130887
  check: the stored parameter is applied
  affected: {kubernetes: 1.33.4}
  fixed: # From before the defect. No release with the fix has been run.
    kubernetes: 1.29.4
    parameters:
      version: v1beta1
      releases: ">=1.28, <1.32"
      cluster:
        fresh: true
        featureGates: {ValidatingAdmissionPolicy: true}
        apiGroups: [admissionregistration.k8s.io/v1beta1]
observe:
  parameter: {apiVersion: v1, kind: ConfigMap, name: parameter}
probes:
  a: &probe
    admission: {apiVersion: v1, kind: ServiceAccount, metadata: {name: a}}
    control: {apiVersion: v1, kind: ServiceAccount, metadata: {name: other}}
    deniedBy: that name is listed
  b: {<<: *probe, admission: {apiVersion: v1, kind: ServiceAccount, metadata: {name: b}}}
  c: {<<: *probe, admission: {apiVersion: v1, kind: ServiceAccount, metadata: {name: c}}}
define:
  denied: "(a == 'denied' ? 'a' : '') + (b == 'denied' ? 'b' : '') + (c == 'denied' ? 'c' : '')"
steps:
- apply:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: parameter}, data: {deny: a}}
  - apiVersion: admissionregistration.k8s.io/${version}
    kind: ValidatingAdmissionPolicy
    metadata: {name: "${namespace}"}
    spec:
      paramKind: {apiVersion: v1, kind: ConfigMap}
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [serviceaccounts]}]
      validations: [{expression: object.metadata.name != params.data.deny, message: that name is listed}]
  - &binding
    apiVersion: admissionregistration.k8s.io/${version}
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: "${namespace}"}
    spec:
      policyName: ${namespace}
      validationActions: [Deny]
      paramRef: {name: parameter, namespace: "${namespace}", parameterNotFoundAction: Deny}
      matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${namespace}"}}}
- until: denied == 'a'
# The control: under the first binding, an edit is followed.
- patch: {apiVersion: v1, kind: ConfigMap, name: parameter, merge: {data: {deny: b}}}
- until: denied == 'b'
- delete: {apiVersion: "admissionregistration.k8s.io/${version}", kind: ValidatingAdmissionPolicyBinding, name: "${namespace}"}
- until: denied == ''
- apply: *binding
- {name: bound again, until: denied == 'b'}
- patch: {apiVersion: v1, kind: ConfigMap, name: parameter, merge: {data: {deny: c}}}
checks:
- name: the stored parameter is applied
  claim: parameter.data.deny
  equals: denied
  within: 10s
  from: bound again
