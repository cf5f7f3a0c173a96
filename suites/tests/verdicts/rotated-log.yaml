# right: pass. The kubelet looks every 10 s for logs of over 10 MiB, and then serves only the newest part.
apiVersion: kwitness/v1
kind: Scenario
probes:
  lines: {logs: {pods: {name: noisy}, matching: ^(started|tick)}, every: 1s, timeout: 20s}
steps:
- apply:
    apiVersion: v1
    kind: Pod
    metadata: {name: noisy}
    spec: {containers: [{name: c, image: "${workload}", args: [hold, --tick, --flood]}]}
- {name: up, until: size(lines) > 0}
- expect: size(lines) > 20 && lines[20] == 'tick 20'
checks:
- {name: the first line stays, always: "lines[0] == 'started: holding'", from: up}
