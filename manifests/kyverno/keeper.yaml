# Applies a policy: a ConfigMap labelled `role: subject` needs a `keeper` label, but only if its `tier` is gold.
apiVersion: kwitness/v1
kind: Fragment
parameters:
  action: audit
  background: false
observe:
  policy: {apiVersion: kyverno.io/v1, kind: ClusterPolicy, name: gold}
steps:
- apply:
    apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: gold}
    spec:
      validationFailureAction: ${action}
      background: ${background}
      rules:
      - name: labelled
        match:
          any: [{resources: {kinds: [ConfigMap], namespaces: ["${namespace}"], selector: {matchLabels: {role: subject}}}}]
        preconditions:
          all: [{key: "{{ request.object.metadata.labels.tier || 'none' }}", operator: Equals, value: gold}]
        validate: {message: no keeper label, pattern: {metadata: {labels: {keeper: "?*"}}}}
