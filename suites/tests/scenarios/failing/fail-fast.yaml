apiVersion: kwitness/v1
kind: Scenario
summary: Fails before its last step is over, but not before its control has been exercised.
failFast: true
observe:
  paint: {apiVersion: v1, kind: ConfigMap, name: paint}
steps:
- name: painted
  apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: paint}, data: {colour: red, size: small}}
- hold: 1s
- patch: {apiVersion: v1, kind: ConfigMap, name: paint, merge: {data: {size: large}}}
- hold: 60s
checks:
- {name: it stays blue, always: paint.data.colour == 'blue', from: painted}
- {name: it grows, claim: paint.data.size == 'large', implies: has(paint.data.colour), controlFor: [it stays blue]}
