# The usual require-drop-all rule, kept to the scenario's namespace and to admission.
apiVersion: kyverno.io/v1
kind: ClusterPolicy
metadata:
  name: drop-all-capabilities
  annotations: {pod-policies.kyverno.io/autogen-controllers: none}
spec:
  validationFailureAction: audit
  background: false
  rules:
  - name: require-drop-all
    match:
      any: [{resources: {kinds: [Pod], namespaces: ["${namespace}"]}}]
    preconditions:
      all: [{key: "{{ request.operation || 'BACKGROUND' }}", operator: NotEquals, value: DELETE}]
    validate:
      message: Containers must drop `ALL` capabilities.
      foreach:
      - list: request.object.spec.[ephemeralContainers, initContainers, containers][]
        deny:
          conditions:
            all: [{key: ALL, operator: AnyNotIn, value: "{{ element.securityContext.capabilities.drop || '' }}"}]
