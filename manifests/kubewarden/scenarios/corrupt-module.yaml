apiVersion: kwitness/v1
kind: Scenario
name: kubewarden/corrupt-module
summary: A policy whose module is cut short says so, and harms no other.
include:
- file: ../bad-policy.yaml
  with: {module: "http://modules.kubewarden.svc:8080/corrupt", cause: "(?i)corrupt|compil|pars|end-of-file"}
