# A Job and its pods. Scenarios set the rest of its spec through the parameters.
apiVersion: kwitness/v1
kind: Fragment
parameters: {args: [hold], completions: 1, grace: 1}
observe:
  job: {apiVersion: batch/v1, kind: Job, name: work}
  pods: {apiVersion: v1, kind: Pod, selector: job-name=work}
define:
  running: pods.filter(p, p.status.phase == 'Running').map(p, p.metadata.name)
steps:
- apply:
    apiVersion: batch/v1
    kind: Job
    metadata: {name: work}
    spec:
      completions: ${completions}
      parallelism: 1
      template:
        spec:
          restartPolicy: Never
          terminationGracePeriodSeconds: ${grace}
          containers: [{name: work, image: "${workload}", args: "${args}"}]
