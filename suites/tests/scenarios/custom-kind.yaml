apiVersion: kwitness/v1
kind: Scenario
summary: A CRD and its first object come in one file, and its status can be written and watched.
observe:
  box: {apiVersion: kwitness.invalid/v1, kind: Box, name: first}
steps:
- apply: parts/box.yaml
- {name: numbers and text arrive as kubectl sends them, expect: "box.spec == {'mode': 420, 'label': 'größe'}"}
- patch: {apiVersion: kwitness.invalid/v1, kind: Box, name: first, subresource: status, merge: {status: {count: 1}}}
- patch: {apiVersion: kwitness.invalid/v1, kind: Box, name: first, subresource: status, merge: {status: {count: 2}}}
- {name: every version is seen, expect: box.status.count == 2 && previous(box).status.count == 1}
- delete: {apiVersion: kwitness.invalid/v1, kind: Box, name: first}
- {name: it goes, expect: box == null}
