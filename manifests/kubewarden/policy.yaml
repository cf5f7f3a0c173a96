# A policy on the scenario's server. It covers the ConfigMaps whose `probe` label is its name.
apiVersion: kwitness/v1
kind: Fragment
parameters:
  name: ""
  mode: protect
  module: http://modules.kubewarden.svc:8080/keeper
steps:
- apply:
    apiVersion: policies.kubewarden.io/v1
    kind: AdmissionPolicy
    metadata: {name: "${name}"}
    spec:
      policyServer: ${namespace}
      module: ${module}
      settings: {label: keeper}
      mode: ${mode}
      mutating: false
      objectSelector: {matchLabels: {probe: "${name}"}}
      rules: [{apiGroups: [""], apiVersions: [v1], resources: [configmaps], operations: [CREATE]}]
