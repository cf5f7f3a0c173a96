apiVersion: kwitness/v1
kind: Scenario
name: kyverno/ready-means-enforcing
summary: A policy is not ready while the write that points the webhook at its kinds is held up.
product: kyverno
probes:
  gate:
    admission: {apiVersion: v1, kind: ConfigMap, metadata: {name: probe, labels: {role: subject, tier: gold}}}
    control: {apiVersion: v1, kind: ConfigMap, metadata: {name: probe-control}}
    deniedBy: no keeper label
    every: 500ms
steps:
- name: slow registration
  disables: false
  fault:
    api:
      controller: {name: "${admissionController}", namespace: kyverno}
      verb: write
      resource: validatingwebhookconfigurations
      name: kyverno-resource-validating-webhook-cfg
      body: configmaps
      times: 0
      do: hold
- include: {file: ../keeper.yaml, with: {action: enforce}}
- await: slow registration
- hold: 12s
- heal: slow registration
- {name: the policy comes into force, expect: "condition(policy, 'Ready') && gate == 'denied'"}
checks:
- name: a ready policy enforces
  claim: condition(policy, 'Ready')
  implies: gate == 'denied'
  within: 8s   # for the API server to notice a webhook
  to: the policy comes into force
