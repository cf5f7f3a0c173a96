apiVersion: kwitness/v1
kind: Scenario
summary: A kustomize overlay is installed, and partial objects match what it made.
install:
- kustomize: parts/overlay
steps:
- name: installing waits for the overlay's pods
  within: 0s
  expect:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: blue-web}
    status:
      readyReplicas: 2
      conditions: [{type: Progressing}, {type: Available, status: "True"}]
- patch: {apiVersion: apps/v1, kind: Deployment, name: blue-web, subresource: scale, merge: {spec: {replicas: 1}}}
- name: an assert file matches
  expect: {file: parts/scaled-down.yaml}
