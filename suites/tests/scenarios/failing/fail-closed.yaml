# Leaves a webhook that nobody serves in the way of every write and deletion, and then waits in vain.
apiVersion: kwitness/v1
kind: Scenario
probes:
  gate:
    admission: &map {apiVersion: v1, kind: ConfigMap, metadata: {name: probe}}
    control: *map
    deniedBy: never
    detailed: true
steps:
- apply:
    apiVersion: admissionregistration.k8s.io/v1
    kind: ValidatingWebhookConfiguration
    metadata: {name: left-behind}
    webhooks:
    - name: left-behind.kwitness.invalid
      admissionReviewVersions: [v1]
      sideEffects: None
      failurePolicy: Fail
      clientConfig: {service: {namespace: "${namespace}", name: nobody}}
      rules: [{apiGroups: ["*"], apiVersions: ["*"], resources: ["*"], operations: ["*"]}]
- until: gate.outcome == 'unreachable'
- {name: writes come back, expect: gate.outcome == 'allowed', within: 5s}
