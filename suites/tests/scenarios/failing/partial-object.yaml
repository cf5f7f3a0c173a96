apiVersion: kwitness/v1
kind: Scenario
summary: Fails, because the colour differs.
steps:
- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: paint}, data: {colour: red, size: large}}
- expect: {apiVersion: v1, kind: ConfigMap, metadata: {name: paint}, data: {colour: blue, size: large}}
  within: 1s
finally:
- patch: {apiVersion: v1, kind: ConfigMap, name: paint, merge: {immutable: true}}
- patch: {apiVersion: v1, kind: ConfigMap, name: paint, merge: {data: {colour: green}}}
