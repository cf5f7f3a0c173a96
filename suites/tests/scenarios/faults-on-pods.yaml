apiVersion: kwitness/v1
kind: Scenario
summary: Killing, deleting, restarting and scaling away each do what they say, and the workload comes back.
include: [parts/web.yaml]
observe:
  jobs: {apiVersion: batch/v1, kind: Job}
  workers: {apiVersion: v1, kind: Pod, selector: job-name=work}
probes:
  earlier: {logs: {pods: {selector: app=web}, previous: true}, every: 1s}
define:
  isServing: size(servers) == 1 && condition(servers[0], 'Ready')
steps:
- apply:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: work}
    spec: {template: {spec: {restartPolicy: Never, containers: [{name: work, image: "${workload}", args: [hold]}]}}}
- fault: {kill: {selector: app=web}}
- name: kill
  expect: isServing && servers[0].status.containerStatuses[0].lastState.terminated.exitCode == 137
  within: 0s
- name: the killed run had no time to say goodbye
  expect: size(earlier) == 1 && earlier[0].startsWith('started')
- fault: {deletePod: {selector: app=web}}
- {name: deletePod, expect: isServing && size(seen(servers)) == 2, within: 0s}
- fault: {restart: {name: web}}
- {name: restart, expect: isServing && size(seen(servers)) == 3, within: 0s}
- {name: away, fault: {scaleToZero: {name: web}}}
- {name: scaleToZero, expect: size(servers) == 0, within: 0s}
- heal: away
- {name: scaleToZero is healed, expect: isServing && size(seen(servers)) == 4, within: 0s}
- until: workers.exists(p, p.status.phase == 'Running')
- fault: {deleteJob: {name: work}}
- {name: deleteJob, expect: size(jobs) == 0 && size(workers) == 0, within: 0s}
