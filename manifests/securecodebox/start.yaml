# Starts a Scan. Its Jobs inherit the label `scan`.
apiVersion: kwitness/v1
kind: Fragment
parameters: {name: one, type: probe, hooks: {}}
steps:
- apply:
    apiVersion: execution.securecodebox.io/v1
    kind: Scan
    metadata: {name: "${name}", labels: {scan: "${name}"}}
    spec:
      scanType: ${type}
      parameters: [first, second]
      env: [{name: SCAN_NAME, value: "${name}"}]
      hookSelector: {matchLabels: "${hooks}"}
