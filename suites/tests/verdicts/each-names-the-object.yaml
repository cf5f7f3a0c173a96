# right: fail. Scan b never gets its result, although scan a has one.
# says: b: for
apiVersion: kwitness/v1
kind: Scenario
observe:
  scans: {apiVersion: v1, kind: ConfigMap, selector: role=scan}
  results: {apiVersion: v1, kind: ConfigMap, selector: role=result}
steps:
- apply:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a-result, labels: {role: result}}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: new, labels: {role: scan}}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {role: scan}}, data: {state: Done}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: b, labels: {role: scan}}, data: {state: Done}}
checks:
- name: done means a result
  each: {scan: scans}
  claim: scan.data.state == 'Done'
  implies: results.exists(r, r.metadata.name == scan.metadata.name + '-result')
  within: 2s
