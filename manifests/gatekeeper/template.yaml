# Applies the template. The webhook refuses a constraint until it has loaded that constraint's template.
apiVersion: kwitness/v1
kind: Fragment
observe:
  template: {apiVersion: templates.gatekeeper.sh/v1, kind: ConstraintTemplate, name: needskeeper}
steps:
- apply:
    apiVersion: templates.gatekeeper.sh/v1
    kind: ConstraintTemplate
    metadata: {name: needskeeper}
    spec:
      crd: {spec: {names: {kind: NeedsKeeper}}}
      targets:
      - target: admission.k8s.gatekeeper.sh
        rego: |
          package needskeeper
          violation[{"msg": "no keeper label"}] { not input.review.object.metadata.labels.keeper }
- until: template.status.byPod.exists(p, 'webhook' in p.operations)
  within: 3m           # a real pod is ready up to a minute before the kubelet hands it its certificate
