apiVersion: kwitness/v1
kind: Scenario
name: kubescape/dispatch-crash
summary: An operator that is killed between starting a scan and recording it does not start another.
include: [../truth.yaml]
steps:
- name: crash
  fault:
    api:
      controller: {name: operator, namespace: kubescape}
      verb: write
      resource: operatorcommands/status
      body: '"payload"|"completed":true'
      do: killBefore
- include: ../command.yaml
- until: size(scans) > 0
- heal: crash
- include: ../outcomes.yaml
