apiVersion: kwitness/v1
kind: Gate
targets:
- {product: gatekeeper, target: reference, scenarios: [./s.yaml]}
known:
- {scenario: mine, check: old bug, reason: known, expires: 2999-06-30}
