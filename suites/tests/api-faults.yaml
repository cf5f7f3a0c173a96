apiVersion: kwitness/v1
kind: Scenario
summary: Each fault between a controller and the API server has the effect that it names.
include: [../../manifests/gatekeeper/audit.yaml]
parameters:
  audit: {name: gatekeeper-audit, namespace: gatekeeper-system}
  pods: {selector: control-plane=audit-controller, namespace: gatekeeper-system}
observe:
  audit: {apiVersion: v1, kind: Pod, selector: control-plane=audit-controller, namespace: gatekeeper-system}
probes:
  errors: {logs: {pods: "${pods}", matching: ERROR}, every: 1s}
define:
  count: constraint.status.totalViolations
steps:
- include: ../../manifests/gatekeeper/template.yaml
- apply: ../../manifests/gatekeeper/constraint.yaml
- {name: counted, until: count == 0}

- {name: hold, fault: {api: &write {controller: "${audit}", verb: patch, resource: needskeeper/status, body: '"totalViolations":1', do: hold}}}
- include: {file: ../../manifests/gatekeeper/violator.yaml, with: {name: first}}
- await: hold
- {name: a held write is not made, expect: count == 0, within: 1s}
- heal: hold
- {name: a released write is made, expect: count == 1}

- {name: refuse, fault: {api: {<<: *write, body: '"totalViolations":2', times: 0, do: {refuse: 403}}}}
- include: {file: ../../manifests/gatekeeper/violator.yaml, with: {name: second}}
- {name: a refusal reaches the controller and the write is not made, expect: "errors.exists(e, e.contains('injected by kwitness')) && count == 1"}
- heal: refuse
- until: count == 2

- {name: lose, fault: {api: {<<: *write, body: '"totalViolations":3', times: 0, do: loseReply}}}
- include: {file: ../../manifests/gatekeeper/violator.yaml, with: {name: third}}
- {name: a write whose reply is lost is made, expect: "errors.exists(e, e.contains('peer closed connection')) && count == 3"}
- heal: lose

- {name: expire, fault: {api: {controller: "${audit}", verb: watch, resource: constrainttemplates, do: expire}}}
- await: expire
- {name: delay, fault: {api: {<<: *write, body: total, occurrence: 2, do: {delay: 500ms}}}}
- await: delay
- {name: kill, fault: {api: {<<: *write, body: total, do: killBefore}}}
- await: kill
- {name: the controller was killed, expect: "audit[0].status.containerStatuses[0].lastState.terminated.exitCode == 137"}

- delete: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, name: gatekeeper-audit}
- {name: it keeps its own identity, expect: "errors.exists(e, e.contains('serviceaccount:gatekeeper-system:audit'))"}
