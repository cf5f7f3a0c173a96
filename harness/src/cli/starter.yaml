# As it stands, this checks Kubernetes' own Deployment controller, and passes. Change it piece by piece for yours.
apiVersion: kwitness/v1
kind: Scenario
summary: A Deployment's count of ready pods follows its pods through a crash.

# Your operator goes here:
# install:
# - images: [operator.tar]
# - chart: {release: operator, chart: ./chart}

observe:
  web: {apiVersion: apps/v1, kind: Deployment, name: web}   # the claim: a status that a controller writes
  pods: {apiVersion: v1, kind: Pod, selector: app=web}      # the witness: something that it does not write

define:
  ready: pods.filter(p, condition(p, 'Ready') && !has(p.metadata.deletionTimestamp))

steps:
- apply:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 2
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers: [{name: web, image: "${workload}", args: [hold]}]
- until: size(ready) == 2
- fault: {kill: {selector: app=web}}
- name: the pods come back
  expect: size(ready) == 2

checks:
- name: the ready count is true
  claim: "has(web.status.readyReplicas) ? web.status.readyReplicas : 0"
  equals: size(ready)
  within: 5s
