apiVersion: kwitness/v1
kind: Scenario
summary: Each kind of probe tells two states of the world apart.
include: [parts/web.yaml]
probes:
  answer: {http: {pods: &web {selector: app=web}, port: 8080, path: "/echo?q=1", body: {size: 1}}}
  teapot: {http: {pods: *web, port: 8080, path: /status/418}}
  inside: {exec: {pods: *web, command: [/kwitness, workload, get, "http://127.0.0.1:8080/inside"]}, every: 1s, timeout: 20s}
  failing: {exec: {pods: *web, command: [/kwitness, workload, exit, "7"]}, every: 1s, timeout: 20s}
  knocks: {logs: {pods: *web, matching: ^PUT /knock}}
  scalings: {events: {kind: Deployment, name: web, reason: ScalingReplicaSet}}
  secret:
    admission: {apiVersion: v1, kind: Secret, metadata: {name: asked}}
    control: {apiVersion: v1, kind: ConfigMap, metadata: {name: asked}}
    deniedBy: "exceeded quota: no-secrets"
  told:
    admission: {apiVersion: v1, kind: Secret, metadata: {name: asked}}
    control: {apiVersion: v1, kind: ConfigMap, metadata: {name: asked}}
    deniedBy: another policy's words
    detailed: true
observe:
  secrets: {apiVersion: v1, kind: Secret, fields: metadata.name=asked}
steps:
- name: http
  expect: >-
    answer.json.method == 'POST' && answer.json.query == 'q=1' && answer.json.body == '{"size":1}'
    && answer.json.host == servers[0].metadata.name && teapot.status == 418
- name: exec
  expect: inside.exitCode == 0 && inside.json.path == '/inside' && failing.exitCode == 7
- {name: nothing is logged yet, expect: size(knocks) == 0}
- call: {http: {pods: *web, port: 8080, method: PUT, path: /knock}, timeout: 20s}
- {name: logs, expect: "knocks == ['PUT /knock']"}
- {name: admission allows, expect: secret == 'allowed'}
- apply: {apiVersion: v1, kind: ResourceQuota, metadata: {name: no-secrets}, spec: {hard: {secrets: "0"}}}
- {name: admission denies, expect: secret == 'denied'}
- name: another's refusal is no denial
  expect: told.outcome == 'refused' && told.control == 'allowed' && told.message.contains('no-secrets')
- name: a real write is refused too
  apply: {apiVersion: v1, kind: Secret, metadata: {name: asked}}
  refused: exceeded quota
- {name: one event so far, expect: size(scalings) == 1}
- patch: {apiVersion: apps/v1, kind: Deployment, name: web, json: [{op: replace, path: /spec/replicas, value: 0}]}
- {name: events, expect: "scalings.exists(e, e.type == 'Normal' && e.message.contains('Scaled down'))"}
checks:
- {name: a dry run stores nothing, always: size(secrets) == 0}
