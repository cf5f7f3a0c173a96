apiVersion: kwitness/v1
kind: Scenario
name: kubewarden/empty-rules
summary: A policy whose rules target nothing is refused, on create and on update.
product: kubewarden
steps:
- apply: &policy
    apiVersion: policies.kubewarden.io/v1
    kind: AdmissionPolicy
    metadata: {name: sound}
    spec: &spec
      policyServer: none
      module: http://modules.kubewarden.svc:8080/keeper
      mutating: false
      rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
- name: no rules on create
  apply: {<<: *policy, metadata: {name: empty}, spec: {<<: *spec, rules: []}}
  refused: spec\.rules
- name: no resources on update
  apply: {<<: *policy, spec: {<<: *spec, rules: [{apiGroups: [""], apiVersions: [v1], resources: [], operations: [CREATE]}]}}
  refused: spec\.rules
