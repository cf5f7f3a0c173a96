apiVersion: kwitness/v1
kind: Scenario
name: signals
observe:
  pod: {apiVersion: v1, kind: Pod, name: web}
steps:
# This role was there before, so it must outlive the run.
- apply: {apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: view, labels: {touched: "yes"}}}
- apply:
    apiVersion: v1
    kind: Pod
    metadata: {name: web}
    spec:
      containers:
      - name: web
        image: ${workload}
        args: [serve]
        readinessProbe: {httpGet: {port: 8080}, periodSeconds: 1, failureThreshold: 1}
- until: condition(pod, 'Ready')
- {name: paused, fault: {pause: {name: web}}}
- expect: condition(pod, 'Ready', 'False')
- heal: paused
- expect: condition(pod, 'Ready')
- fault: {kill: {name: web}}
- expect: pod.status.containerStatuses[0].lastState.terminated.exitCode == 137
