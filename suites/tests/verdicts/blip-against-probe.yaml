# right: fail|inconclusive. No sample supported the claim. It is proved false only if one fell within its one write.
apiVersion: kwitness/v1
kind: Scenario
observe:
  status: {apiVersion: v1, kind: ConfigMap, name: status}
  pod: {apiVersion: v1, kind: Pod, name: web}
probes:
  health: {http: {pods: {name: web}, port: 8080, path: /status/500}}
steps:
- apply:
    apiVersion: v1
    kind: Pod
    metadata: {name: web}
    spec: {containers: [{name: c, image: "${workload}", args: [serve]}]}
- {name: up, until: health.status == 500}
- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: status}, data: {healthy: "no"}}
- hold: 2s
- patch: {apiVersion: v1, kind: ConfigMap, name: status, merge: {data: {healthy: "yes"}}}
- patch: {apiVersion: v1, kind: ConfigMap, name: status, merge: {data: {healthy: "no"}}}
- hold: 2s
checks:
- {name: healthy means 200, claim: "status.data.healthy == 'yes'", implies: health.status == 200, from: up}
