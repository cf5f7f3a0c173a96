apiVersion: kwitness/v1
kind: Fragment
parameters: {name: hook, type: ReadOnly, priority: 0, scope: "", labels: {}}
steps:
- apply:
    apiVersion: execution.securecodebox.io/v1
    kind: ${scope}ScanCompletionHook
    metadata: {name: "${name}", labels: "${labels}"}
    spec:
      type: ${type}
      priority: ${priority}
      image: ${workload}
      env: [{name: KWITNESS_COMPONENT, value: securecodebox-worker}, {name: TASK, value: "${name}"}]
      resources: {requests: {cpu: 10m}}
