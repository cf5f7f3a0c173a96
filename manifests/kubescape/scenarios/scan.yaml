apiVersion: kwitness/v1
kind: Scenario
name: kubescape/scan
summary: One scan gets a true outcome. An error counts as one, so the checks hold under any fault.
include: [../truth.yaml]
steps:
- include: {file: ../orders.yaml, with: {orders: {scan: hold}}}
- include: ../command.yaml
- name: the command is dispatched
  expect: size(answered) == 1
- include: {file: ../orders.yaml, with: {orders: {scan: run}}}
- include: ../outcomes.yaml
