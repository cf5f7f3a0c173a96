apiVersion: kwitness/v1
kind: Scenario
summary: Forges a success that lasts one write, while the scan is held. The checks must catch it.
include: [../../../../manifests/kubescape/truth.yaml]
steps:
- include: {file: ../../../../manifests/kubescape/orders.yaml, with: {orders: {scan: hold}}}
- include: ../../../../manifests/kubescape/command.yaml
- until: size(answered) == 1 && size(scans) == 1
- until: size(completed) == 0 && scans[0].state == 'running'
- patch: &status
    apiVersion: kubescape.io/v1alpha1
    kind: OperatorCommand
    name: scan
    namespace: kubescape
    subresource: status
    merge: {status: {completed: true}}
- patch: {<<: *status, merge: {status: {completed: false}}}
- until: size(completed) == 0
