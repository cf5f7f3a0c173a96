# What users reported in issue 4377: a compliant StatefulSet pod is deleted and replaced under an audit policy.
# A deletion reaches no report, so the claims are events. Two violating pods enclose it: the first one's event shows
# that the policy is in force, and the second one's that events have caught up.
apiVersion: kwitness/v1
kind: Fragment
observe:
  dropAll: {apiVersion: kyverno.io/v1, kind: ClusterPolicy, name: drop-all-capabilities}
  pods: {apiVersion: v1, kind: Pod}
  violations: {apiVersion: v1, kind: Event, fields: "reason=PolicyViolation,involvedObject.kind=Pod"}
define:
  accused: violations.filter(e, e.message.contains('require-drop-all fail')).map(e, e.involvedObject.name).distinct()
  compliant: >-
    seen(pods).filter(p, p.spec.containers.all(c, 'ALL' in c.?securityContext.?capabilities.?drop.orValue([])))
      .map(p, p.metadata.name).distinct()
  running: pods.filter(p, p.metadata.name == 'web-0' && condition(p, 'Ready')).map(p, p.metadata.uid)
steps:
- apply: require-drop-all.yaml
- until: condition(dropAll, 'Ready')
- apply:
    apiVersion: apps/v1
    kind: StatefulSet
    metadata: {name: web}
    spec:
      serviceName: web
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec:
          containers: [{name: web, image: "${workload}", args: [hold], securityContext: {capabilities: {drop: [ALL]}}}]
- until: size(running) == 1
- apply: &violator
    apiVersion: v1
    kind: Pod
    metadata: {name: unsafe-before}
    spec: {schedulerName: none, containers: [{name: main, image: "${workload}", args: [hold]}]}
- until: "'unsafe-before' in accused"
- remember: {firstPod: "running[0]"}
- delete: {apiVersion: v1, kind: Pod, name: web-0}
- until: running.exists(uid, uid != firstPod)
- apply: {<<: *violator, metadata: {name: unsafe-after}}
- until: "'unsafe-after' in accused"
checks:
- name: no compliant pod is accused
  each: {violation: violations}
  claim: violation.message.contains('require-drop-all fail')
  implies: "!(violation.involvedObject.name in compliant)"
