apiVersion: kwitness/v1
kind: Scenario
name: kubescape/bad-outcomes
summary: Scans that fail, are cancelled or have no confirmed outcome all end with an error.
include: [../truth.yaml]
steps:
- include:
    file: ../orders.yaml
    with: {orders: {failed: fail, cancelled: hold, bare: fail bare, otherid: fail other-id, noid: fail no-id, old: old}}
- include: ../command.yaml   # the control
- include: {file: ../command.yaml, with: {name: failed}}
- include: {file: ../command.yaml, with: {name: failedjob}}
- include: {file: ../command.yaml, with: {name: cancelled}}
- include: {file: ../command.yaml, with: {name: bare}}
- include: {file: ../command.yaml, with: {name: otherid}}
- include: {file: ../command.yaml, with: {name: noid}}
- include: {file: ../command.yaml, with: {name: old}}
- until: size(scans) == 8
- remember: {id: "scans.filter(s, s.account == 'cancelled')[0].id"}
- until: commands.exists(c, c.metadata.name == 'cancelled' && c in answered)
- call: {http: {pods: {selector: app=scanner, namespace: kubescape}, port: 8080, method: DELETE, path: "/v1/scan?id=${id}"}}
- until: >-
    scans.map(s, s.state).sort() == ['cancelled', 'failed', 'failed', 'failed', 'failed', 'failed', 'succeeded', 'succeeded']
- include: ../outcomes.yaml
- {name: the sound scan succeeds, expect: "'scan' in successes", within: 1s}
checks:
- name: a failed or cancelled scan never looks successful
  each: {command: commands}
  claim: isCompleted && command.metadata.name in ['failed', 'failedjob', 'cancelled']
  implies: has(command.status.error)
- name: an outcome for another scan, or for none, is no success
  each: {command: commands}
  claim: isCompleted && command.metadata.name in ['otherid', 'noid']
  implies: has(command.status.error)
- name: an answer with no outcome is no success
  each: {command: commands}
  claim: isCompleted && command.metadata.name in ['bare', 'old']
  implies: has(command.status.error)
