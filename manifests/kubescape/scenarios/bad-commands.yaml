apiVersion: kwitness/v1
kind: Scenario
name: kubescape/bad-commands
summary: Commands that cannot be understood or dispatched end with an error.
include: [../truth.yaml]
steps:
- include: {file: ../orders.yaml, with: {orders: {refused: refuse, garbled: garble}}}
- include: {file: ../command.yaml, with: {name: unknown}}
- include: {file: ../command.yaml, with: {name: empty}}
- include: {file: ../command.yaml, with: {name: notjson}}
- include: {file: ../command.yaml, with: {name: refused}}
- include: {file: ../command.yaml, with: {name: garbled}}
- {name: every bad command ends, expect: size(completed) == 5}
- until: size(scans.filter(s, s.state == 'refused')) == 2
- fault: {scaleToZero: {name: scanner, namespace: kubescape}}
- include: ../command.yaml
- {name: a command ends when the scanner is away, expect: size(completed) == 6}
checks:
- name: an unknown command never looks successful
  each: {command: commands}
  claim: isCompleted && command.metadata.name == 'unknown'
  implies: has(command.status.error)
- name: no other bad command looks successful
  each: {command: commands}
  claim: isCompleted && command.metadata.name != 'unknown'
  implies: has(command.status.error)
- name: a command that is not understood starts no scan
  each: {record: records}
  always: record.data.account in ['refused', 'garbled']
