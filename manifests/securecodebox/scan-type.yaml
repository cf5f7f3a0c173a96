# A ScanType and its parser. `scope: Cluster` gives the cluster-wide kinds.
apiVersion: kwitness/v1
kind: Fragment
parameters: {name: probe, scope: "", restartPolicy: Never, deadline: 3600}
steps:
- apply:
  - apiVersion: execution.securecodebox.io/v1
    kind: ${scope}ScanType
    metadata: {name: "${name}"}
    spec:
      extractResults: {type: lines, location: /home/securecodebox/raw.txt}
      jobTemplate:
        spec:
          backoffLimit: 2
          activeDeadlineSeconds: ${deadline}
          template:
            spec:
              restartPolicy: ${restartPolicy}
              terminationGracePeriodSeconds: 2
              containers:
              - name: scanner
                image: ${workload}
                command: [/kwitness, component, securecodebox-worker, --task=scanner]
  - apiVersion: execution.securecodebox.io/v1
    kind: ${scope}ParseDefinition
    metadata: {name: lines}
    spec:
      image: ${workload}
      env: [{name: KWITNESS_COMPONENT, value: securecodebox-worker}, {name: TASK, value: parser}]
      resources: {requests: {cpu: 10m}}
