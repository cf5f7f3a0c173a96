apiVersion: kwitness/v1
kind: Scenario
name: kubernetes/forgotten-success
summary: A Job remembers a success after the finished pod is deleted.
include:
- {file: ../job.yaml, with: {args: [exit, "0", --after, 8s], completions: 2}}
repro:
  issue: k8s-28486
  link: https://github.com/kubernetes/kubernetes/issues/28486
  check: the count of successes never falls
  affected: {kubernetes: 1.24.3}
  fixed: {kubernetes: 1.33.4}
define:
  successes: seen(pods).filter(p, p.status.phase == 'Succeeded').map(p, p.metadata.name)
steps:
- {name: first success, until: "job.status.succeeded == 1 && size(successes) == 1"}
- remember: {first: "successes[0]"}
- delete: {apiVersion: v1, kind: Pod, name: "${first}"}
- until: condition(job, 'Complete')
  within: 90s
- name: the work ran as often as the Job says
  expect: job.status.succeeded == size(successes)
  within: 5s
checks:
- name: the count of successes never falls
  always: job.status.?succeeded.orValue(0) >= previous(job).status.?succeeded.orValue(0)
  from: first success
