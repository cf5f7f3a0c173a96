# After Kyverno's Chainsaw test reports/background/two-rules-with-different-modes, which sleeps for 10 s and then looks
# for four fixed reports. Here the sleep is a deadline, and the right results are worked out from the namespaces.
#   kwitness run examples/kyverno-two-rules.yaml --target upstream
apiVersion: kwitness/v1
kind: Scenario
summary: A background scan reports on both rules of a policy, although one enforces and the other audits.
product: kyverno
requires: {productVersion: ">=1.13"} # A rule has had a mode of its own since then.
observe:
  subjects: {apiVersion: v1, kind: Namespace, selector: role=subject}
  reports: {apiVersion: wgpolicyk8s.io/v1alpha2, kind: ClusterPolicyReport}
define:
  reported: >-
    reports.map(r, r.?results.orValue([]).filter(x, x.policy == 'labels')
      .map(x, r.scope.name + ' ' + x.rule + ' ' + x.result)).flatten().sort()
  deserved: >-
    subjects.map(s, ['purpose', 'environment'].map(rule,
      s.metadata.name + ' ' + rule + (rule in s.metadata.labels ? ' pass' : ' fail'))).flatten().sort()
steps:
- apply:
  - &home {apiVersion: v1, kind: Namespace, metadata: {name: neither, labels: {role: subject}}}
  - {<<: *home, metadata: {name: purpose, labels: {role: subject, purpose: production}}}
  - {<<: *home, metadata: {name: environment, labels: {role: subject, environment: production}}}
  - {<<: *home, metadata: {name: both, labels: {role: subject, purpose: production, environment: production}}}
- apply:
    apiVersion: kyverno.io/v1
    kind: ClusterPolicy
    metadata: {name: labels}
    spec:
      rules:
      - name: purpose
        match: &subjects {any: [{resources: {kinds: [Namespace], selector: {matchLabels: {role: subject}}}}]}
        validate: {failureAction: Enforce, pattern: {metadata: {labels: {purpose: production}}}}
      - name: environment
        match: *subjects
        validate: {failureAction: Audit, pattern: {metadata: {labels: {environment: production}}}}
- name: each namespace has a result for each rule
  expect: size(reported) == 8 && reported == deserved
  within: 2m
checks:
- {name: no result is ever wrong, always: "reported.all(x, x in deserved)"}
