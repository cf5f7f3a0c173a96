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
  each: {command: commands}
  always: "!isCompleted && !has(command.status.error)"
  from: every command is dispatched
  to: ${to}
- name: a pending command names its scan
  each: {command: commands}
  always: ownScans.exists(s, s.payload == command.status.?payload.orValue(''))
  from: every command is dispatched
  to: ${to}
