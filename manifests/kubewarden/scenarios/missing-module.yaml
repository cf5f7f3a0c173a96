apiVersion: kwitness/v1
kind: Scenario
name: kubewarden/missing-module
summary: A policy whose module does not exist says so, and harms no other.
include:
- {file: ../bad-policy.yaml, with: {module: "file:///missing.wasm", cause: "(?i)missing\\.wasm|no such file"}}
