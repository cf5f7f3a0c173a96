apiVersion: kwitness/v1
kind: Scenario
name: kubescape/status-write-refused
summary: A command gets its outcome although the API server refuses the first write of it.
include: [../truth.yaml]
steps:
- include: {file: ../orders.yaml, with: {orders: {scan: hold}}}
- include: ../command.yaml
- until: size(answered) == 1
- name: refusal
  fault:
    api:
      controller: {name: operator, namespace: kubescape}
      verb: write
      resource: operatorcommands/status
      do: {refuse: 500}
  within: 60s
- include: {file: ../orders.yaml, with: {orders: {scan: run}}}
- heal: refusal
- include: ../outcomes.yaml
