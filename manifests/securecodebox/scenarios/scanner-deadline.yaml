apiVersion: kwitness/v1
kind: Scenario
name: securecodebox/scanner-deadline
summary: A scanner Job that runs past its deadline makes the scan Errored.
include:
- {file: ../truth.yaml, with: {noStagePasses: true, noHookCompletes: true}}
- {file: ../scan-type.yaml, with: {deadline: 3}}
steps:
- include: {file: ../orders.yaml, with: {orders: {one/scanner: hold}}}
- include: ../start.yaml
- until: failedJobs.exists(j, j.status.conditions.exists(c, c.reason == 'DeadlineExceeded'))
- {name: a failed Job makes the scan Errored, expect: "errored == ['one']", within: 10s}
