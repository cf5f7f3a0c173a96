# The claims of scans, and their witnesses. A task is SCAN/scanner, SCAN/parser or SCAN/HOOK.
apiVersion: kwitness/v1
kind: Fragment
product: securecodebox
install:
- manifests: receiver.yaml
observe:
  scans: {apiVersion: execution.securecodebox.io/v1, kind: Scan}
  jobs: {apiVersion: batch/v1, kind: Job}
probes:
  receiver: {http: {pods: {name: receiver}, port: 8080}, every: 1s, timeout: 20s}
define:
  # Claims
  begun: scans.filter(s, has(s.status) && has(s.status.state))
  done: begun.filter(s, s.status.state == 'Done').map(s, s.metadata.name)
  errored: begun.filter(s, s.status.state == 'Errored').map(s, s.metadata.name)
  ended: size(scans) > 0 && size(done + errored) == size(scans)
  entries: >-
    begun.filter(s, has(s.status.orderedHookStatuses)).map(s, s.status.orderedHookStatuses.flatten().map(h,
      {'task': s.metadata.name + '/' + h.hookName, 'state': h.state})).flatten()
  hookStates: entries.map(e, e.task + ' ' + e.state).sort()
  completedHooks: entries.filter(e, e.state == 'Completed').map(e, e.task)
  # Claims of one scan, under `each`
  state: scan.?status.?state.orValue('')
  ownCompletedHooks: >-
    scan.?status.?orderedHookStatuses.orValue([]).flatten().filter(h, h.state == 'Completed')
      .map(h, scan.metadata.name + '/' + h.hookName)
  # Witnesses
  started: receiver.json.started
  finished: receiver.json.finished
  failedJobs: jobs.filter(j, condition(j, 'Failed'))
  runningJobs: jobs.filter(j, !condition(j, 'Failed') && !condition(j, 'Complete')).map(j, j.metadata.name)
steps:
- remember: {receiverBorn: receiver.json.since}
