apiVersion: kwitness/v1
kind: Scenario
summary: An object outlives its namespace, and recording goes on through a restart of the API server.
observe:
  home: {apiVersion: v1, kind: Namespace, name: "${namespace}-doomed"}
  orphan: {apiVersion: v1, kind: ConfigMap, name: orphan, namespace: "${namespace}-doomed"}
  note: {apiVersion: v1, kind: ConfigMap, name: note}
probes:
  # A pod knocks in plain HTTP, to which a running API server answers 400.
  answered: {logs: {pods: {name: client}, matching: 400 Bad Request}, every: 1s}
  refused: {logs: {pods: {name: client}, matching: Connection refused}, every: 1s}
steps:
- fault: {orphan: {namespace: "${namespace}-doomed"}}
- {name: orphan, expect: home == null && orphan != null, within: 0s}
- apply:
    apiVersion: v1
    kind: Pod
    metadata: {name: client}
    spec:
      containers:
      - {name: client, image: "${workload}", args: [get, "http://$(KUBERNETES_SERVICE_HOST):443", --every, 100ms]}
- until: size(answered) > 0 && size(refused) == 0
- fault: {restartApiServer: {}}
  within: 2m
- {name: the API server was away, expect: size(refused) > 0}
- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: note}}
- {name: watches go on, expect: note != null}
