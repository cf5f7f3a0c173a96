apiVersion: kwitness/v1
kind: Scenario
name: kubewarden/continue-on-errors
summary: A server that is told to start despite a bad policy does not call that policy active.
include:
- file: ../bad-policy.yaml
  with:
    settings: {}
    cause: label must be given
    env: [{name: KUBEWARDEN_CONTINUE_ON_ERRORS, value: "true"}]
