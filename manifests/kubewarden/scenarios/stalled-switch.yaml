apiVersion: kwitness/v1
kind: Scenario
name: kubewarden/stalled-switch
summary: While a rollout is stuck and the old pod monitors, the status does not say protect.
include: [../mode.yaml]
steps:
# No node suits a new pod, as in a full cluster.
- patch: &server
    apiVersion: policies.kubewarden.io/v1
    kind: PolicyServer
    name: ${namespace}
    merge:
      spec:
        affinity:
          nodeAffinity:
            requiredDuringSchedulingIgnoredDuringExecution:
              nodeSelectorTerms: [{matchExpressions: [{key: no-such-node, operator: Exists}]}]
- until: serverPods.exists(p, condition(p, 'PodScheduled', 'False'))
- patch: {apiVersion: policies.kubewarden.io/v1, kind: AdmissionPolicy, name: mode, merge: {spec: {mode: protect}}}
# Longer than the deadline of the mode check.
- hold: 18s
- include:
    file: ../../shared/mode-switch.yaml
    with: {patch: {<<: *server, merge: {spec: {affinity: null}}}}
