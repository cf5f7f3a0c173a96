# Waits until the operator has dispatched all commands, whose scans are held. They must then be pending up to step `to`.
apiVersion: kwitness/v1
kind: Fragment
parameters:
  to: ""
steps:
- name: every command is dispatched
  expect: size(answered) == size(commands) && size(scans) == size(commands)
checks:
- name: a command is pending while its scan runs
  always: size(completed) == 0 && commands.all(c, !has(c.status.error))
  from: every command is dispatched
  to: ${to}
- name: a pending command names its scan
  always: commands.all(c, scans.exists(s, s.account == c.metadata.name && s.payload == c.status.?payload.orValue('')))
  from: every command is dispatched
  to: ${to}
