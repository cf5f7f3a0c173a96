# right: fail. The box that was made just after its kind came back was wrong for one write.
apiVersion: kwitness/v1
kind: Scenario
observe:
  boxes: {apiVersion: kwitness.invalid/v1, kind: Box}
  kind: {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: boxes.kwitness.invalid}
steps:
- apply: ../scenarios/parts/box.yaml
- delete: {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, name: boxes.kwitness.invalid}
- until: kind == null && size(boxes) == 0
- apply: ../scenarios/parts/box.yaml
- patch: &box {apiVersion: kwitness.invalid/v1, kind: Box, name: first, merge: {spec: {mode: 0}}}
- patch: {<<: *box, merge: {spec: {mode: 1}}}
checks:
- {name: no mode is 0, each: {box: boxes}, always: box.spec.mode != 0}
