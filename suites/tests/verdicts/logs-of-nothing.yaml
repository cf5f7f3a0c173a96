# right: inconclusive. The selector is misspelt, so no log was ever read.
# says: probes.panics: there never was a Pod app=wbe
apiVersion: kwitness/v1
kind: Scenario
include: [../scenarios/parts/web.yaml]
probes:
  panics: {logs: {pods: {selector: app=wbe}, matching: panic}}
steps:
- hold: 1s
checks:
- {name: it never panics, always: size(panics) == 0}
