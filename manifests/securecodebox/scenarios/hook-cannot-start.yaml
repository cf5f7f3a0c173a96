apiVersion: kwitness/v1
kind: Scenario
name: securecodebox/hook-cannot-start
summary: A hook that is gone, or whose Job is refused, makes the scan Errored while its sibling still runs.
include: [../truth.yaml, ../scan-type.yaml]
steps:
# Scan `one` has the hooks gate, gone and sibling. Scan `two` has only invalid.
- include: {file: ../hook.yaml, with: {name: gate, priority: 1, labels: {for: one}}}
- include: {file: ../hook.yaml, with: {name: gone, labels: {for: one}}}
- include: {file: ../hook.yaml, with: {name: sibling, labels: {for: one}}}
- apply:
    apiVersion: execution.securecodebox.io/v1
    kind: ScanCompletionHook
    metadata: {name: invalid, labels: {for: two}}
    spec: {type: ReadOnly, image: "${workload}", volumeMounts: [{name: no-such-volume, mountPath: /data}]}
- include: {file: ../orders.yaml, with: {orders: {one/gate: hold}}}
- name: no role can be written
  fault:
    api:
      controller: {name: securecodebox-controller-manager, namespace: securecodebox-system}
      verb: write
      resource: roles
      body: scan-completion-hook
      times: 0
      do: {refuse: 500}
- include: {file: ../start.yaml, with: {hooks: {for: one}}}
- include: {file: ../start.yaml, with: {name: two, hooks: {for: two}}}
- {until: "'one/parser' in finished && 'two/parser' in finished", within: 120s}
- {name: a hook starts though its Role could not be made, expect: "'one/gate' in started"}
- heal: no role can be written
- delete: {apiVersion: execution.securecodebox.io/v1, kind: ScanCompletionHook, name: gone}
- include: {file: ../orders.yaml, with: {orders: {one/gate: succeed}}}
- name: the error names the hook
  expect: >-
    size(errored) == 2
    && scans.all(s, s.status.errorDescription.contains(s.metadata.name == 'one' ? "'gone'" : "'invalid'"))
- {name: the rest of the group is launched, expect: "'one/sibling' in finished"}
checks:
# It is not in truth.yaml because 4.6, which issue 2326 needs, never writes the time.
- name: an end has its time
  each: {scan: scans}
  claim: state in ['Done', 'Errored']
  implies: has(scan.status.finishedAt)
