apiVersion: kwitness/v1
kind: Scenario
name: kubernetes/policy-variables
summary: An admission policy that uses variables, and works, is not reported as having a type error.
# 1.29 serves these policies only as a beta, behind a gate.
parameters: {version: v1, cluster: {}, releases: ">=1.30"}
cluster: ${cluster}
requires: {kubernetes: "${releases}"}
repro:
  issue: k8s-122935
  link: https://github.com/kubernetes/kubernetes/issues/122935
  check: a policy that works has no type error
  affected:
    kubernetes: 1.29.4
    parameters:
      version: v1beta1
      releases: ">=1.28, <1.32"
      cluster: {featureGates: {ValidatingAdmissionPolicy: true}, apiGroups: [admissionregistration.k8s.io/v1beta1]}
  fixed: {kubernetes: 1.30.3}
observe:
  policy: {apiVersion: "admissionregistration.k8s.io/${version}", kind: ValidatingAdmissionPolicy, name: "${namespace}"}
probes:
  bad:
    admission: {apiVersion: v1, kind: ServiceAccount, metadata: {name: bad}}
    control: {apiVersion: v1, kind: ServiceAccount, metadata: {name: good}}
    deniedBy: that name is bad
steps:
- apply:
  - apiVersion: admissionregistration.k8s.io/${version}
    kind: ValidatingAdmissionPolicy
    metadata: {name: "${namespace}"}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [serviceaccounts]}]
      variables: [{name: given, expression: object.metadata.name}]
      validations: [{expression: "variables.given != 'bad'", message: that name is bad}]
  - apiVersion: admissionregistration.k8s.io/${version}
    kind: ValidatingAdmissionPolicyBinding
    metadata: {name: "${namespace}"}
    spec:
      policyName: ${namespace}
      validationActions: [Deny]
      matchResources: {namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: "${namespace}"}}}
- name: in force
  until: policy.status.observedGeneration == 1 && bad == 'denied'
checks:
- name: a policy that works has no type error
  claim: "!has(policy.status.typeChecking.expressionWarnings)"
  equals: bad == 'denied'
  within: 5s
  from: in force
