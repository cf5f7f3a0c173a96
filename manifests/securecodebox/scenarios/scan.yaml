apiVersion: kwitness/v1
kind: Scenario
name: securecodebox/scan
summary: A scan with two hooks keeps moving, and claims no work that was not done.
include: [../truth.yaml, ../bucket.yaml, ../scan-type.yaml]
steps:
- include: {file: ../hook.yaml, with: {name: writer, type: ReadAndWrite}}
- include: {file: ../hook.yaml, with: {name: reader}}
- include: ../start.yaml
- {name: end, until: ended, within: 90s}
checks:
- name: a Done scan has run every hook
  each: {scan: scans}
  claim: state == 'Done'
  implies: "['one/writer', 'one/reader'].all(t, t in finished)"
- name: a scan waits only for a Job
  always: ended || size(scans) == 0 || size(runningJobs) > 0
  within: 30s   # an operator that was killed waits 15 s for its own lease
  to: end
- name: a Job gets its pod
  each: {job: jobs}
  always: has(job.status.active) || has(job.status.succeeded) || has(job.status.failed)
  within: 30s
  to: end
