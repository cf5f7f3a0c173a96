# right: pass. No count of one object ever falls. The second `a` is another object.
apiVersion: kwitness/v1
kind: Scenario
observe:
  counters: {apiVersion: v1, kind: ConfigMap, selector: role=counter}
steps:
- apply: &a {apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {role: counter}}, data: {count: "5"}}
- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: b, labels: {role: counter}}, data: {count: "1"}}
- apply: {<<: *a, data: {count: "6"}}
- delete: {apiVersion: v1, kind: ConfigMap, name: a}
- apply: {<<: *a, data: {count: "0"}}
checks:
- name: a count never falls
  each: {counter: counters}
  always: previous(counter) == null || int(previous(counter).data.count) <= int(counter.data.count)
