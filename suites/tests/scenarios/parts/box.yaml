apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: boxes.kwitness.invalid}
spec:
  group: kwitness.invalid
  scope: Namespaced
  names: {kind: Box, plural: boxes}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec: {type: object, properties: {mode: &number {type: integer}, label: {type: string}}}
          status: {type: object, properties: {count: *number}}
---
apiVersion: kwitness.invalid/v1
kind: Box
metadata: {name: first}
spec: {mode: 0644, label: größe}
