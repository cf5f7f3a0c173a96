# Steps that change the mode of a live policy, for a scenario that includes mode.yaml.
apiVersion: kwitness/v1
kind: Fragment
parameters:
  patch: {}            # what a `patch` step takes
  mode: deny           # what the patch asks for: deny, warn or allow
  step: last switch    # names the step that ends with the switch, which is also a check
  patience: 25s        # longer than the `within` of mode.yaml
steps:
- patch: ${patch}
- name: ${step}
  expect: claimedMode == '${mode}' && appliedMode == '${mode}'
  within: ${patience}
