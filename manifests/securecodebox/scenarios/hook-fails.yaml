apiVersion: kwitness/v1
kind: Scenario
name: securecodebox/hook-fails
summary: After one hook fails, its sibling shows its real result and a later hook shows Cancelled.
include: [../truth.yaml, ../scan-type.yaml]
steps:
- include: {file: ../hook.yaml, with: {name: left}}
- include: {file: ../hook.yaml, with: {name: right}}
- include: {file: ../hook.yaml, with: {name: later, priority: -1}}
- include: {file: ../orders.yaml, with: {orders: {one/left: hold, one/right: hold}}}
- include: ../start.yaml
- until: size(started) == 4 && hookStates == ['one/later Pending', 'one/left InProgress', 'one/right InProgress']
  within: 120s
- remember:
    first: entries[0].task
    second: entries[1].task
    firstJob: scans[0].status.orderedHookStatuses[0][0].jobName
# With its three retries, the Job would take over a minute to give up.
- patch: {apiVersion: batch/v1, kind: Job, name: "${firstJob}", merge: {spec: {backoffLimit: 0}}}
- include: {file: ../orders.yaml, with: {orders: {"${first}": fail}}}
- until: size(failedJobs) == 1
- name: a failed hook makes the scan Errored
  expect: errored == ['one'] && first + ' Failed' in hookStates
  within: 15s
- include: {file: ../orders.yaml, with: {orders: {"${second}": succeed}}}
- until: second in finished && size(runningJobs) == 0
- name: every hook shows what became of it
  expect: hookStates == [first + ' Failed', second + ' Completed', 'one/later Cancelled'].sort()
  within: 10s
checks:
- {name: no hook starts after a failure, always: size(seen(jobs)) <= 4}
