# The test fills in URL and CODE.
apiVersion: kwitness/v1
kind: Scenario
name: reach
observe:
  pod: {apiVersion: v1, kind: Pod, name: client}
steps:
- apply:
    apiVersion: v1
    kind: Pod
    metadata: {name: client}
    spec:
      restartPolicy: Never
      containers: [{name: client, image: "${workload}", args: [get, URL, --timeout, 30s]}]
- until: has(pod.status.containerStatuses[0].state.terminated)
- expect: pod.spec.containers[0].image.contains('-registry:5000/')
  within: 1s
- expect: pod.status.containerStatuses[0].state.terminated.exitCode == CODE
  within: 1s
