# right: fail. The pod is Pending and then Running, but never both at once.
apiVersion: kwitness/v1
kind: Scenario
steps:
- apply:
    apiVersion: v1
    kind: Pod
    metadata: {name: p}
    spec:
      initContainers: [{name: first, image: "${workload}", args: [exit, "0", --after, 3s]}]
      containers: [{name: c, image: "${workload}", args: [hold]}]
- expect:
  - {apiVersion: v1, kind: Pod, metadata: {name: p}, status: {phase: Pending}}
  - {apiVersion: v1, kind: Pod, metadata: {name: p}, status: {phase: Running}}
  within: 8s
