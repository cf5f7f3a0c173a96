# The shared mode check, with a policy that begins in monitor mode.
apiVersion: kwitness/v1
kind: Fragment
include:
- server.yaml
- {file: ../shared/mode.yaml, with: {deniedBy: keeper policy}}
observe:
  policy: {apiVersion: policies.kubewarden.io/v1, kind: AdmissionPolicy, name: mode}
define:
  claimedMode: "{'protect': 'deny', 'monitor': 'allow'}[policy.status.mode]"
steps:
- include: {file: policy.yaml, with: {name: mode, mode: monitor}}
- name: policy in force
  until: policy.status.policyStatus == 'active' && claimedMode == 'allow' && appliedMode == 'allow'
