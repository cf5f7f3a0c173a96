apiVersion: kwitness/v1
kind: Scenario
name: securecodebox/operator-killed
summary: An operator that is killed during each stage finishes every scan, and runs nothing twice.
include: [../truth.yaml, ../scan-type.yaml]
steps:
- include: {file: ../hook.yaml, with: {labels: {for: hooking}}}
- include: {file: ../orders.yaml, with: {orders: {scanning/scanner: hold, parsing/parser: hold, hooking/parser: hold}}}
- include: {file: ../start.yaml, with: {name: scanning, hooks: {for: scanning}}}
- include: {file: ../start.yaml, with: {name: parsing, hooks: {for: parsing}}}
- include: {file: ../start.yaml, with: {name: hooking, hooks: {for: hooking}}}
- {until: "size(started) == 5 && begun.map(s, s.status.state).sort() == ['Parsing', 'Parsing', 'Scanning']", within: 120s}
- name: killed with the hook's Job made and not recorded
  fault:
    api:
      controller: {name: securecodebox-controller-manager, namespace: securecodebox-system}
      verb: create
      resource: jobs
      do: killAfter
- include: {file: ../orders.yaml, with: {orders: {hooking/parser: succeed}}}
- heal: killed with the hook's Job made and not recorded
- include: {file: ../orders.yaml, with: {orders: {scanning/scanner: succeed, parsing/parser: succeed}}}
- {name: the scans are Done, expect: size(done) == 3, within: 120s}
checks:
- {name: no second Job is made, always: size(seen(jobs)) <= 7}
