apiVersion: kwitness/v1
kind: Scenario
name: securecodebox/old-status
summary: Scans that an old operator left behind are migrated without inventing any hook's result.
include: [../truth.yaml, ../scan-type.yaml]
steps:
# Three scans finish with no hooks, and are then given the status that an old operator would have written.
- include: {file: ../start.yaml, with: {name: writing}}
- include: {file: ../start.yaml, with: {name: reading}}
- include: {file: ../start.yaml, with: {name: deleted}}
- {until: size(done) == 3, within: 120s}
- include: {file: ../hook.yaml, with: {name: writer, type: ReadAndWrite}}
- include: {file: ../hook.yaml, with: {name: reader, priority: 5}}
- patch:
    <<: &status {apiVersion: execution.securecodebox.io/v1, kind: Scan, subresource: status}
    name: writing
    merge:
      status:
        state: ReadAndWriteHookProcessing
        finishedAt: null
        readAndWriteHookStatus: [{hookName: writer, state: Pending, priority: 3, type: ReadAndWrite}]
- patch: {<<: *status, name: reading, merge: {status: {state: ReadOnlyHookProcessing, finishedAt: null}}}
- patch:
    <<: *status
    name: deleted
    merge: {status: {readAndWriteHookStatus: [{hookName: writer, state: Cancelled, priority: 0, type: ReadAndWrite}]}}
- patch:
    apiVersion: execution.securecodebox.io/v1
    kind: Scan
    name: deleted
    json: [{op: add, path: /metadata/finalizers/-, value: kwitness.invalid/keep}]
- delete: {apiVersion: execution.securecodebox.io/v1, kind: Scan, name: deleted}
- name: the scans are migrated and end
  expect: >-
    ended && 'deleted' in done && entries.map(e, e.task).sort()
      == ['deleted/reader', 'deleted/writer', 'reading/reader', 'writing/reader', 'writing/writer']
  within: 120s
- name: old writers go first, priorities are dropped, and the old field is kept
  expect: >-
    'writing' in done && 'writing/writer' in receiver.json.startedAfter['writing/reader']
    && scans.exists(s, s.metadata.name == 'writing' && size(s.status.readAndWriteHookStatus) == 1
      && s.status.orderedHookStatuses.map(g, g.map(h, h.priority)) == [[0], [0]])
  within: 15s
