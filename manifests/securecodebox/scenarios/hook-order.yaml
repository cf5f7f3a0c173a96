apiVersion: kwitness/v1
kind: Scenario
name: securecodebox/hook-order
summary: The selected hooks run by priority, writers one at a time and then readers together.
include:
- ../truth.yaml
- {file: ../bucket.yaml, with: {download: findings}}
- ../scan-type.yaml
define:
  after: receiver.json.startedAfter
  hookJobs: seen(jobs).filter(j, 'securecodebox.io/hook-name' in j.metadata.labels)
steps:
- include: {file: ../hook.yaml, with: {name: urgent, priority: 5, labels: &chosen {chosen: "yes"}}}
- include: {file: ../hook.yaml, with: {name: writer-a, type: ReadAndWrite, labels: *chosen}}
- include: {file: ../hook.yaml, with: {name: writer-b, type: ReadAndWrite, labels: *chosen}}
- include: {file: ../hook.yaml, with: {name: reader-a, labels: *chosen}}
- include: {file: ../hook.yaml, with: {name: reader-b, labels: *chosen}}
- include: {file: ../hook.yaml, with: {name: unlabelled}}
- include: {file: ../hook.yaml, with: {name: cluster-wide, scope: Cluster, labels: *chosen}}
- include: {file: ../orders.yaml, with: {orders: {one/urgent: hold, one/reader-a: hold, one/reader-b: hold}}}
- include: {file: ../start.yaml, with: {hooks: *chosen}}
- {until: size(started) > 2, within: 120s}
- name: the selected hooks are listed, and only the first has begun
  expect: >-
    scans[0].status.state == 'HookProcessing' && hookStates == ['one/reader-a Pending', 'one/reader-b Pending',
      'one/urgent InProgress', 'one/writer-a Pending', 'one/writer-b Pending']
  within: 15s
- include: {file: ../hook.yaml, with: {name: late, labels: *chosen}}
- include: {file: ../orders.yaml, with: {orders: {one/urgent: succeed}}}
- {name: readers run together, expect: "'one/reader-a' in started && 'one/reader-b' in started", within: 120s}
- include: {file: ../orders.yaml, with: {orders: {one/reader-a: succeed, one/reader-b: succeed}}}
- {name: the scan is Done, expect: "done == ['one'] && size(completedHooks) == 5 && size(finished) == 7"}
- name: each group starts after all earlier ones
  expect: >-
    [size(after['one/urgent']), size(after['one/reader-a']), size(after['one/reader-b'])] == [2, 5, 5]
    && [size(after['one/writer-a']), size(after['one/writer-b'])].sort() == [3, 4]
  within: 10s
- name: each hook has one Job, the one that its entry names
  expect: hookJobs.map(j, j.metadata.name).sort() == scans[0].status.orderedHookStatuses.flatten().map(h, h.jobName).sort()
  within: 10s
- name: only writers get URLs to upload to
  expect: >-
    hookJobs.all(j, j.spec.template.spec.containers[0].args.map(u, u.split('?')[0].split('/')[5]) ==
      (j.metadata.name.startsWith('writer') ? ['raw.txt', 'findings.json', 'raw.txt', 'findings.json'] : ['raw.txt', 'findings.json']))
  within: 10s
- name: both writers' findings are stored and counted
  expect: >-
    bucket['scan-' + scans[0].metadata.uid + '/findings.json'].json.sort() == ['first', 'second', 'writer-a', 'writer-b']
    && scans[0].status.findings.count == 4
  within: 20s
