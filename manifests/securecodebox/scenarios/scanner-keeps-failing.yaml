apiVersion: kwitness/v1
kind: Scenario
name: securecodebox/scanner-keeps-failing
summary: A scanner that uses up its retries makes the scan Errored, and one whose retry works does not.
include:
- {file: ../truth.yaml, with: {noHookCompletes: true}}
- ../scan-type.yaml
- {file: ../scan-type.yaml, with: {name: in-place, restartPolicy: OnFailure}}
repro:
  issue: securecodebox-2326
  link: https://github.com/secureCodeBox/secureCodeBox/issues/2326
  check: a failed Job makes the scan Errored
  affected: {productVersion: 4.6.0}
  fixed: {productVersion: 4.6.1}
steps:
- include: {file: ../orders.yaml, with: {orders: {broken/scanner: fail, flaky/scanner: failOnce}}}
- include: {file: ../start.yaml, with: {name: broken, type: in-place}}
- include: {file: ../start.yaml, with: {name: flaky}}
- {until: "failedJobs.exists(j, j.metadata.labels.scan == 'broken')", within: 120s}
- {name: a failed Job makes the scan Errored, expect: "'broken' in errored", within: 10s}
- {until: "'flaky/scanner' in receiver.json.failed && 'flaky/scanner' in finished", within: 120s}
- name: a retry that works is no failure
  expect: begun.exists(s, s.metadata.name == 'flaky' && !(s.status.state in ['', 'Init', 'Scanning', 'Errored']))
