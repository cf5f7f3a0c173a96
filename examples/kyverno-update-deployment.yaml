# After Kyverno's Chainsaw test reports/admission/update-deployment, which sleeps for 5 s twice and then looks once.
# Here the first sleep is a deadline, and the second is a check on every version of the report.
#   kwitness run examples/kyverno-update-deployment.yaml --target upstream
apiVersion: kwitness/v1
kind: Scenario
summary: A Deployment's result stays as it is through an update that still violates the policy.
product: kyverno
observe:
  policy: {apiVersion: kyverno.io/v1, kind: ClusterPolicy, name: several-replicas}
  reports: {apiVersion: wgpolicyk8s.io/v1alpha2, kind: PolicyReport}
define:
  # Before 1.11 each result names its object. Since then the report does.
  results: >-
    reports.map(r, r.?results.orValue([]).filter(x, x.policy == 'several-replicas')
      .map(x, (has(x.resources) ? x.resources[0].name : r.scope.name) + ' ' + x.result)).flatten()
  own: results.filter(x, x.startsWith('web '))
steps:
- apply:
    apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: several-replicas, annotations: {policies.kyverno.io/scored: "false"}}
    spec:
      validationFailureAction: audit
      background: false
      rules:
      - name: several-replicas
        match: {any: [{resources: {kinds: [Deployment], namespaces: ["${namespace}"]}}]}
        validate: {message: too few replicas, pattern: {spec: {replicas: ">1"}}}
- until: condition(policy, 'Ready')
- apply: &web
    apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 1
      selector: {matchLabels: {app: web}}
      template:
        metadata: {labels: {app: web}}
        spec: {containers: [{name: web, image: "${workload}", args: [hold]}]}
- {name: the violation is reported, expect: "own == ['web warn']"}
- patch:
    apiVersion: apps/v1
    kind: Deployment
    name: web
    json: [{op: replace, path: /spec/template/spec/containers/0/name, value: renamed}]
# The result for a later object is the sign that the update has been dealt with.
- apply: {<<: *web, metadata: {name: later}}
- until: "'later warn' in results"
checks:
- {name: the result does not change, always: "own == ['web warn']", from: the violation is reported}
