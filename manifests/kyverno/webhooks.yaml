# Kyverno fills these at run time, and they fail closed. Making them first marks them as the run's own, so they are
# removed with it even on a cluster that is never reset.
apiVersion: v1
kind: List
items:
- &validating
  apiVersion: admissionregistration.k8s.io/v1
  kind: ValidatingWebhookConfiguration
  metadata: {name: kyverno-resource-validating-webhook-cfg}
- {<<: *validating, metadata: {name: kyverno-policy-validating-webhook-cfg}}
- {<<: *validating, metadata: {name: kyverno-exception-validating-webhook-cfg}}
- {<<: *validating, metadata: {name: kyverno-cel-exception-validating-webhook-cfg}}
- {<<: *validating, metadata: {name: kyverno-global-context-validating-webhook-cfg}}
- &mutating
  apiVersion: admissionregistration.k8s.io/v1
  kind: MutatingWebhookConfiguration
  metadata: {name: kyverno-resource-mutating-webhook-cfg}
- {<<: *mutating, metadata: {name: kyverno-policy-mutating-webhook-cfg}}
- {<<: *mutating, metadata: {name: kyverno-verify-mutating-webhook-cfg}}
