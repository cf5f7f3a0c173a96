apiVersion: kwitness/v1
kind: Scenario
name: kubescape/operator-restart
summary: A restarted operator takes up its running scans by their IDs, and dispatches none again.
include: [../truth.yaml]
steps:
- include: {file: ../orders.yaml, with: {orders: {scan: hold, job: hold}}}
- include: ../command.yaml
- include: {file: ../command.yaml, with: {name: job}}
- include: {file: ../pending.yaml, with: {to: restarted}}
- name: restarted
  fault: {kill: {selector: app=operator, namespace: kubescape}}
- include: {file: ../orders.yaml, with: {orders: {scan: fail, job: run}}}
- include: ../outcomes.yaml
- {name: each command ends as its scan did, expect: "errors == ['scan'] && successes == ['job']", within: 1s}
