# right: inconclusive. The selector is misspelt, so no object was judged.
# says: check the selector
apiVersion: kwitness/v1
kind: Scenario
observe:
  scans: {apiVersion: v1, kind: ConfigMap, selector: role=scna}
steps:
- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {role: scan}}, data: {state: Broken}}
checks:
- {name: none is broken, each: {scan: scans}, always: scan.data.state != 'Broken'}
