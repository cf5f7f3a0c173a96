apiVersion: kwitness/v1
kind: Scenario
name: kubewarden/bad-policy
summary: A policy with invalid settings says so, and harms no policy before or after it.
repro:
  issue: kubewarden-368
  link: https://github.com/kubewarden/kubewarden-controller/issues/368
  check: a later policy comes into force
  affected: {productVersion: 1.35.0}
include:
- {file: ../bad-policy.yaml, with: {settings: {}, cause: label must be given}}
