apiVersion: kwitness/v1
kind: Scenario
name: kubewarden/monitor-to-protect
summary: A policy that is switched from monitor to protect denies once it says so, and cannot be switched back.
include: [../mode.yaml]
steps:
- include:
    file: ../../shared/mode-switch.yaml
    with:
      patch: &patch {apiVersion: policies.kubewarden.io/v1, kind: AdmissionPolicy, name: mode, merge: {spec: {mode: protect}}}
- name: there is no way back
  patch: {<<: *patch, merge: {spec: {mode: monitor}}}
  refused: protect to monitor
