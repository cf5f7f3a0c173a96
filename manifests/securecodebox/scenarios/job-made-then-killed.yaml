apiVersion: kwitness/v1
kind: Scenario
name: securecodebox/job-made-then-killed
summary: An operator that is killed between making the scanner's Job and recording it adopts the Job and finishes the scan.
include:
- {file: ../truth.yaml, with: {noHookCompletes: true}}
- ../scan-type.yaml
steps:
- name: killed
  fault:
    api:
      controller: {name: securecodebox-controller-manager, namespace: securecodebox-system}
      verb: create
      resource: jobs
      do: killAfter
- include: ../start.yaml
- heal: killed
- {name: the scan is Done with one Job for each task, expect: size(done) == 1 && size(seen(jobs)) == 2, within: 90s}
