# right: pass. The count fell before judging began.
apiVersion: kwitness/v1
kind: Scenario
observe:
  counter: {apiVersion: v1, kind: ConfigMap, name: a}
steps:
- apply: &a {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {count: "5"}}
- {name: reset, apply: {<<: *a, data: {count: "0"}}}
- apply: {<<: *a, data: {count: "1"}}
checks:
- {name: it never falls, always: int(previous(counter).data.count) <= int(counter.data.count), from: reset}
