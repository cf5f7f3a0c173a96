apiVersion: kwitness/v1
kind: Scenario
name: securecodebox/account-refused
summary: A scan ends although the API server refuses the first write of its Job's service account.
include:
- {file: ../truth.yaml, with: {noStagePasses: true, noHookCompletes: true}}
- ../scan-type.yaml
steps:
- name: refusal
  fault:
    api:
      controller: {name: securecodebox-controller-manager, namespace: securecodebox-system}
      verb: write
      resource: serviceaccounts
      do: {refuse: 500}
- include: ../start.yaml
- heal: refusal
- {name: the scan ends, expect: ended, within: 90s}
