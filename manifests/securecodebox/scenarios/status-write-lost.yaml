apiVersion: kwitness/v1
kind: Scenario
name: securecodebox/status-write-lost
summary: When the status write after making a Job is refused, the Job is adopted and the scan finishes.
include: [../truth.yaml, ../scan-type.yaml]
steps:
- include: {file: ../hook.yaml, with: {labels: {for: hooking}}}
- name: Scanning is lost
  fault:
    api: &conflict
      controller: {name: securecodebox-controller-manager, namespace: securecodebox-system}
      verb: write
      resource: scans/status
      name: scanning
      body: '"state":"Scanning"'
      do: {refuse: 409}
- {name: Parsing is lost, fault: {api: {<<: *conflict, name: parsing, body: '"state":"Parsing"'}}}
- {name: InProgress is lost, fault: {api: {<<: *conflict, name: hooking, body: '"state":"InProgress"'}}}
- include: {file: ../start.yaml, with: {name: scanning, hooks: {for: scanning}}}
- include: {file: ../start.yaml, with: {name: parsing, hooks: {for: parsing}}}
- include: {file: ../start.yaml, with: {name: hooking, hooks: {for: hooking}}}
- {until: "['scanning/scanner', 'parsing/parser', 'hooking/hook'].all(t, t in finished)", within: 150s}
- heal: Scanning is lost
- heal: Parsing is lost
- heal: InProgress is lost
- name: the Jobs are adopted
  expect: size(begun) == 3 && begun.all(s, !(s.status.state in ['Init', 'ScanCompleted'])) && !('hooking/hook Pending' in hookStates)
  within: 10s
- {name: the scans are Done with one Job for each task, expect: size(done) == 3 && size(seen(jobs)) == 7}
