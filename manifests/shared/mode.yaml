# The mode that the status claims is the mode that admission applies.
#
# A mode is what happens to a violating request: 'deny', 'warn' (admitted with a warning) or 'allow'.
# The scenario defines `claimedMode` in those words from the product's status, and has a step named by `from` that
# ends once the policy is first in force. It changes the mode with mode-switch.yaml.
apiVersion: kwitness/v1
kind: Fragment
parameters:
  violator: {apiVersion: v1, kind: ConfigMap, metadata: {name: probe, labels: {probe: mode}}}
  control: {apiVersion: v1, kind: ConfigMap, metadata: {name: control, labels: {probe: mode, keeper: someone}}}
  deniedBy: keeper     # found in the policy's denial
  warnedBy: keeper     # found in the policy's warning
  every: 250ms         # the pause between probes
  within: 15s
  from: policy in force
  to: last switch      # the name of the scenario's last step
probes:
  gate: {admission: "${violator}", control: "${control}", deniedBy: "${deniedBy}", detailed: true, every: "${every}"}
define:
  # Any other pair of outcomes is missing from the map, which makes the mode unknown.
  appliedMode: >-
    {'allowed denied': 'deny',
     'allowed allowed': gate.warnings.exists(w, w.matches(r'${warnedBy}')) ? 'warn' : 'allow'
    }[gate.control + ' ' + gate.outcome]
checks:
- name: the claimed mode is applied
  claim: claimedMode
  equals: appliedMode
  within: ${within}
  from: ${from}
  to: ${to}
