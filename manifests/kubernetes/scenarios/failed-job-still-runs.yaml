apiVersion: kwitness/v1
kind: Scenario
name: kubernetes/failed-job-still-runs
summary: A Job past its deadline says Failed only once its pod has stopped.
include:
- {file: ../job.yaml, with: {args: [hold, --ignore-term, --tick], grace: 20}}
repro:
  issue: k8s-123775
  link: https://github.com/kubernetes/kubernetes/issues/123775
  check: failed means that no pod runs
  affected: {kubernetes: 1.30.3}
  fixed: {kubernetes: 1.31.4}
steps:
- until: size(running) == 1
- patch: {apiVersion: batch/v1, kind: Job, name: work, merge: {spec: {activeDeadlineSeconds: 1}}}
- until: condition(job, 'Failed') && size(running) == 0
checks:
- name: failed means that no pod runs
  claim: condition(job, 'Failed')
  implies: size(running) == 0
  within: 10s
- name: the ready count is true
  claim: job.status.?ready.orValue(0)
  equals: size(pods.filter(p, condition(p, 'Ready') && !has(p.metadata.deletionTimestamp)))
  within: 10s
