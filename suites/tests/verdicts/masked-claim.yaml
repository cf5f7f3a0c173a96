# right: fail. Scan a says Done with no result; scan b, with no state yet, must not hide that.
apiVersion: kwitness/v1
kind: Scenario
observe:
  scans: {apiVersion: v1, kind: ConfigMap, selector: role=scan}
  results: {apiVersion: v1, kind: ConfigMap, selector: role=result}
steps:
- apply:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: result, labels: {role: result}}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {role: scan}}, data: {state: Done}}
- hold: 1s
- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: b, labels: {role: scan}}}
- delete: {apiVersion: v1, kind: ConfigMap, name: result}
- hold: 5s
checks:
- name: done means a result
  claim: size(scans.filter(s, s.data.state == 'Done')) > 0
  implies: size(results) > 0
  within: 2s
