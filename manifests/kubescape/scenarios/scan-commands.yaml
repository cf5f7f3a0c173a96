apiVersion: kwitness/v1
kind: Scenario
name: kubescape/scan-commands
summary: Both scan commands are pending while their scans run, then succeed, though controls fail.
include: [../truth.yaml]
probes:
  latest: {http: {pods: {selector: app=scanner, namespace: kubescape}, port: 8080, path: /v1/status}, every: 1s}
steps:
- apply:
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: careless}
    spec:
      replicas: 0
      selector: {matchLabels: {app: careless}}
      template:
        metadata: {labels: {app: careless}}
        spec: {containers: [{name: main, image: "${workload}", securityContext: {readOnlyRootFilesystem: true}}]}
- include: {file: ../orders.yaml, with: {orders: {scan: hold, job: hold}}}
- include: ../command.yaml
- include: {file: ../command.yaml, with: {name: job}}
- include: {file: ../pending.yaml, with: {to: still held}}
- {name: the scanner says busy, expect: "latest.json.type == 'busy' && !has(latest.json.outcome)"}
- {name: still held, hold: 2s}
- include: {file: ../orders.yaml, with: {orders: {scan: run, job: run}}}
- include: ../outcomes.yaml
- {name: both commands succeed, expect: size(successes) == 2, within: 1s}
- name: the scans found the failing control
  expect: >-
    scans.all(s, s.detail.split('\n').filter(line, line.startsWith('${namespace}/')) ==
      ['${namespace}/careless: privilege escalation'])
  within: 10s
- name: the scanner says notBusy, with the outcome and its ID
  expect: latest.json.type == 'notBusy' && scans.exists(s, s.id == latest.json.id && s.state == latest.json.outcome)
  within: 10s
