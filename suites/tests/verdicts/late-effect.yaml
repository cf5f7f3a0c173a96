# right: fail. The pod goes a few seconds after the last step, and the status says Running for ever.
apiVersion: kwitness/v1
kind: Scenario
observe:
  status: {apiVersion: v1, kind: ConfigMap, name: status}
  pod: {apiVersion: v1, kind: Pod, name: worker}
steps:
- apply:
    apiVersion: v1
    kind: Pod
    metadata: {name: worker}
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 3
      containers: [{name: c, image: "${workload}", args: [hold, --ignore-term]}]
- until: condition(pod, 'Ready')
- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: status}, data: {state: Running}}
- until: status != null
- delete: {apiVersion: v1, kind: Pod, name: worker}
checks:
- name: running means a ready pod
  claim: status.data.state == 'Running'
  implies: condition(pod, 'Ready')
  within: 15s
