apiVersion: kwitness/v1
kind: Fragment
parameters: {download: ^$}   # a pattern for the keys whose contents are needed
probes:
  bucket:
    s3: {store: store, namespace: securecodebox-system, bucket: securecodebox, download: "${download}"}
    every: 2s
    timeout: 20s
checks:
- name: a Done scan has its files
  each: {scan: scans}
  always: >-
    state != 'Done' || has(scan.metadata.deletionTimestamp) ||
    ['/raw.txt', '/findings.json'].all(f, 'scan-' + scan.metadata.uid + f in bucket)
