# What the reports say about the policy in keeper.yaml, and what they should say. Both are sorted lists of
# 'NAME RESULT'.
apiVersion: kwitness/v1
kind: Fragment
observe:
  reports: {apiVersion: wgpolicyk8s.io/v1alpha2, kind: PolicyReport}
  subjects: {apiVersion: v1, kind: ConfigMap, selector: "role=subject,!probe"}
define:
  # Before 1.11 a report holds many objects and each result names its own. Since then a report has one, its `scope`.
  results: >-
    reports.map(r, r.?results.orValue([]).filter(x, x.policy == 'gold')
      .map(x, {'name': has(x.resources) ? x.resources[0].name : r.scope.name, 'result': x.result})).flatten()
      .filter(x, !x.name.startsWith('probe'))
  reported: results.map(x, x.name + ' ' + x.result).sort()
  deserved: >-
    subjects.map(s, s.metadata.name + ' ' +
      (s.metadata.labels.tier != 'gold' ? 'skip' : 'keeper' in s.metadata.labels ? 'pass' : 'fail')).sort()
