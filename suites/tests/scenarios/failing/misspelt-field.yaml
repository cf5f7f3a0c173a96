apiVersion: kwitness/v1
kind: Scenario
summary: Would pass whatever happens, if the field's name were not checked.
observe:
  deployments: {apiVersion: apps/v1, kind: Deployment}
checks:
- name: nothing is ready
  always: deployments.all(d, !has(d.status.readyReplcias))
