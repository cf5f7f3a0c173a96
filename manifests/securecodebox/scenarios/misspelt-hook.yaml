apiVersion: kwitness/v1
kind: Scenario
name: securecodebox/misspelt-hook
summary: A hook of an unknown type is not skipped in silence.
include:
- {file: ../truth.yaml, with: {noHookCompletes: true}}
- ../scan-type.yaml
steps:
- include: {file: ../hook.yaml, with: {name: misspelt, type: Readonly}}
- include: ../start.yaml
- {until: "'one/parser' in finished", within: 120s}
- {name: the scan ends, expect: ended}
checks:
- name: a Done scan has run every hook
  each: {scan: scans}
  always: state != 'Done' || 'one/misspelt' in finished
