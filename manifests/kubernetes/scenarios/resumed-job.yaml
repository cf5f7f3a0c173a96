apiVersion: kwitness/v1
kind: Scenario
name: kubernetes/resumed-job
summary: A Job that is resumed stops saying that it is suspended.
include: [../job.yaml]
repro:
  issue: k8s-134521
  link: https://github.com/kubernetes/kubernetes/issues/134521
  check: suspended means that no pod runs
  affected: {kubernetes: 1.33.4}
  fixed: {kubernetes: 1.34.3}
steps:
- until: size(running) == 1
- patch: {apiVersion: batch/v1, kind: Job, name: work, merge: {spec: {suspend: true}}}
- until: condition(job, 'Suspended') && size(pods) == 0
# startTime counts whole seconds, and the defect needs the new one to differ from the old.
- hold: 1s
- patch: {apiVersion: batch/v1, kind: Job, name: work, merge: {spec: {suspend: false}}}
- until: size(running) == 1
checks:
- name: suspended means that no pod runs
  claim: condition(job, 'Suspended')
  implies: size(running) == 0
  within: 10s
