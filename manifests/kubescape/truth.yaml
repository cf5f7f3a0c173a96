# What holds for every command under any fault. The witness is the scanner's record of each request that it got.
# An error is never a false claim: the operator may be unable to learn that a scan succeeded.
apiVersion: kwitness/v1
kind: Fragment
product: kubescape
observe:
  commands: {apiVersion: kubescape.io/v1alpha1, kind: OperatorCommand, namespace: kubescape}
  records: {apiVersion: v1, kind: ConfigMap, namespace: kubescape, selector: record=scan}
define:
  scans: records.map(r, r.data)
  completed: commands.filter(c, c.?status.?completed.orValue(false))
  successes: completed.filter(c, !has(c.status.error)).map(c, c.metadata.name)
  errors: completed.filter(c, has(c.status.error)).map(c, c.metadata.name)
  # The operator has written something since the scanner's first answer.
  answered: commands.filter(c, c.?status.?completed.orValue(false) || c.?status.?payload.hasValue())
  # The operator has said how it ended: with an error, or for a scan that it names.
  reported: completed.filter(c, has(c.status.error) || has(c.status.payload))
  # Of one command, under `each`.
  isCompleted: command.?status.?completed.orValue(false)
  ownScans: scans.filter(s, s.account == command.metadata.name)
checks:
- name: success means that the scan succeeded
  each: {command: commands}
  claim: isCompleted
  implies: has(command.status.error) || ownScans.exists(s, s.state == 'succeeded')
- name: a reported outcome is that of its scan
  each: {command: commands}
  claim: isCompleted && (has(command.status.error) || has(command.status.payload))
  implies: has(command.status.error) || ownScans.exists(s, s.payload == command.status.payload && s.state == 'succeeded')
- name: no command is dispatched twice
  each: {command: commands}
  always: size(ownScans) <= 1
