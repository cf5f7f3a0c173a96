apiVersion: kwitness/v1
kind: Scenario
name: kubescape/scanner-crash
summary: A command whose scanner is killed in mid-scan ends with an error, and never looks successful.
include: [../truth.yaml]
repro:
  issue: kubescape-453
  link: https://github.com/kubescape/operator/issues/453
  check: success means that the scan succeeded
  affected: {productVersion: 1.40.2}
steps:
- include: {file: ../orders.yaml, with: {orders: {scan: hold}}}
- include: ../command.yaml
- until: size(answered) == 1 && scans.exists(s, s.state == 'running')
- fault: {kill: {selector: app=scanner, namespace: kubescape}}
- until: scans.exists(s, s.state == 'lost')
# The control: the new scanner works, and the operator can tell.
- include: {file: ../command.yaml, with: {name: job}}
- include: ../outcomes.yaml
- {name: the next scan succeeds, expect: "'job' in successes", within: 1s}
checks:
- name: the lost scan never looks successful
  always: "!('scan' in successes)"
