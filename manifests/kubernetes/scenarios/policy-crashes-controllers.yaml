apiVersion: kwitness/v1
kind: Scenario
name: kubernetes/policy-crashes-controllers
summary: A Deployment's status stays true after a policy is made for a CRD that allows any additional properties.
parameters: {additionalProperties: true}
cluster: {fresh: true, mayCrash: [kube-controller-manager]}
requires: {kubernetes: ">=1.30"}
repro:
  issue: k8s-135145
  link: https://github.com/kubernetes/kubernetes/issues/135145
  check: the available count is true
  affected: {kubernetes: 1.33.4}
  # No release with the fix has been run. This is the control: the same release, and a schema that it can read.
  fixed: {kubernetes: 1.33.4, parameters: {additionalProperties: {type: string}}}
observe:
  web: {apiVersion: apps/v1, kind: Deployment, name: web}
  pods: {apiVersion: v1, kind: Pod, selector: app=web}
  boxes: {apiVersion: kwitness.invalid/v1, kind: Box}
  policy: {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicy, name: boxes}
define:
  ready: pods.filter(p, condition(p, 'Ready') && !has(p.metadata.deletionTimestamp))
steps:
- apply:
  - apiVersion: apiextensions.k8s.io/v1
    kind: CustomResourceDefinition
    metadata: {name: boxes.kwitness.invalid}
    spec:
      group: kwitness.invalid
      scope: Namespaced
      names: {plural: boxes, kind: Box}
      versions:
      - name: v1
        served: true
        storage: true
        schema:
          openAPIV3Schema:
            type: object
            properties:
              spec: {type: object, properties: {bag: {type: object, additionalProperties: "${additionalProperties}"}}}
  # Its owner does not exist, so the garbage collector removes it as soon as the controller manager knows the kind.
  - apiVersion: kwitness.invalid/v1
    kind: Box
    metadata:
      name: ownerless
      ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: nobody, uid: 00000000-0000-0000-0000-000000000000}]
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: web, image: "${workload}", args: [hold]}]}
- until: size(boxes) == 0 && web.status.availableReplicas == 1
  within: 90s
- apply:
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingAdmissionPolicy
    metadata: {name: boxes}
    spec:
      matchConstraints:
        resourceRules: [{apiGroups: [kwitness.invalid], apiVersions: [v1], operations: [CREATE], resources: [boxes]}]
      validations: [{expression: object.spec.nosuch == 1}]
# A crash leaves no sign in the API to wait for.
- hold: 5s
- delete: {apiVersion: v1, kind: Pod, selector: app=web}
- name: the pod is replaced and the policy is checked
  expect: size(ready) == 1 && has(policy.status.typeChecking.expressionWarnings)
  within: 20s
checks:
- name: the available count is true
  claim: web.status.?availableReplicas.orValue(0)
  equals: size(ready)
  within: 10s
