# Creates the command that bodies.yaml has under `name`, and watches it under that name.
apiVersion: kwitness/v1
kind: Fragment
parameters:
  name: scan
observe:
  ${name}: {apiVersion: kubescape.io/v1alpha1, kind: OperatorCommand, namespace: kubescape, name: "${name}"}
steps:
- apply:
    apiVersion: kubescape.io/v1alpha1
    kind: OperatorCommand
    metadata: {name: "${name}", namespace: kubescape, labels: {kubescape.io/app-name: operator}}
    spec: {guid: "${name}", commandType: OperatorAPI, body: "${body_${name}}"}
checks:
- name: the final status of `${name}` is final
  always: >-
    previous(${name}) == null || !previous(${name}).?status.?completed.orValue(false) ||
    ${name}.status == previous(${name}).status
