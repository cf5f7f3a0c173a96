apiVersion: kwitness/v1
kind: Scenario
name: securecodebox/hook-job-deleted
summary: A hook whose Job is deleted while it works is not reported as Completed.
include: [../witnesses.yaml, ../scan-type.yaml]
repro:
  issue: securecodebox-hook-lost
  check: a Completed hook has finished its work
  affected: {productVersion: 5.8.0}
steps:
- include: {file: ../hook.yaml, with: {name: quick}}
- include: {file: ../hook.yaml, with: {name: slow}}
- include: {file: ../orders.yaml, with: {orders: {one/slow: hold}}}
- include: ../start.yaml
- {until: "'one/slow' in started && hookStates == ['one/quick Completed', 'one/slow InProgress']", within: 120s}
- fault: {deleteJob: {selector: securecodebox.io/hook-name=slow}}
# An operator may run the hook again instead of reporting an error.
- include: {file: ../orders.yaml, with: {orders: {one/slow: succeed}}}
- {name: the scan ends, expect: ended}
checks:
- name: a Completed hook has finished its work
  each: {scan: scans}
  claim: size(ownCompletedHooks) > 0
  implies: ownCompletedHooks.all(task, task in finished)
- name: a Done scan has run every hook
  each: {scan: scans}
  always: state != 'Done' || 'one/slow' in finished
