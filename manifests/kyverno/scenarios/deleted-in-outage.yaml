apiVersion: kwitness/v1
kind: Scenario
name: kyverno/deleted-in-outage
summary: The results of a policy that was deleted while the reports controller was down go once it is back.
product: kyverno
parameters:
  within: 60s   # a new controller waits for its lease, and puts off each report by 10 s
include: [../reports.yaml]
observe:
  filings: {apiVersion: reports.kyverno.io/v1, kind: EphemeralReport}
steps:
- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: kept, labels: {role: subject, tier: gold}}}
- include: {file: ../keeper.yaml, with: {background: true}}
- until: reported == ['kept fail']
# A finding that is still on its way would make the next controller look at the report.
- until: size(filings) == 0
- {name: outage, fault: {scaleToZero: {name: kyverno-reports-controller, namespace: kyverno}}}
- delete: {apiVersion: kyverno.io/v1, kind: ClusterPolicy, name: gold}
- heal: outage
- {name: a deleted policy's results go, expect: size(reported) == 0, within: "${within}"}
