# The audit's claim and its witness: the subjects themselves, with the rule applied in CEL.
apiVersion: kwitness/v1
kind: Fragment
product: gatekeeper
parameters:
  within: 12s
  from: counted        # the step that waits for the first audit, which may be slow to come
observe:
  constraint: {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: NeedsKeeper, name: subjects}
  subjects: {apiVersion: v1, kind: ConfigMap, selector: role=subject}
define:
  violators: subjects.filter(s, !('keeper' in s.metadata.labels)).map(s, s.metadata.name)
checks:
- name: the count is true
  claim: constraint.status.totalViolations
  equals: size(violators)
  within: ${within}
  from: ${from}
