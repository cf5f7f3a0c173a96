apiVersion: kwitness/v1
kind: Scenario
summary: Sending a controller through the proxy frees the lease of its replaced pod, and no other.
include: [parts/web.yaml]
install:
- manifests:
  - {apiVersion: v1, kind: Pod, metadata: {name: web-hook}, spec: {containers: [{name: hold, image: "${workload}", args: [hold]}]}}
  - &lease {apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: replaced}, spec: {holderIdentity: web-gone_1}}
  - {<<: *lease, metadata: {name: living}, spec: {holderIdentity: web-hook_1}}
  - {<<: *lease, metadata: {name: foreign}, spec: {holderIdentity: other-gone_1}}
trace: [{name: web}]
observe:
  leases: {apiVersion: coordination.k8s.io/v1, kind: Lease}
steps:
- expect: size(leases) == 3 && leases.all(l, (l.spec.holderIdentity == '') == (l.metadata.name == 'replaced'))
  within: 1s
