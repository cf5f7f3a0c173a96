apiVersion: kwitness/v1
kind: Scenario
name: kubernetes/terminating-namespace
summary: A namespace that is being deleted says that content remains while a finalizer holds a pod in it.
repro:
  issue: k8s-138209
  link: https://github.com/kubernetes/kubernetes/pull/138209
  check: remaining content is reported
  affected: {kubernetes: 1.33.4}
  fixed: {kubernetes: 1.32.3} # From before the defect. No release with the fix has been run.
observe:
  doomed: {apiVersion: v1, kind: Namespace, name: "${namespace}-doomed"}
  account: {apiVersion: v1, kind: ServiceAccount, name: default, namespace: "${namespace}-doomed"}
  pods: {apiVersion: v1, kind: Pod, namespace: "${namespace}-doomed"}
steps:
- apply: {apiVersion: v1, kind: Namespace, metadata: {name: "${namespace}-doomed"}}
- until: account != null
- apply:
    apiVersion: v1
    kind: Pod
    metadata: {name: held, namespace: "${namespace}-doomed", finalizers: [kwitness.invalid/hold]}
    spec:
      restartPolicy: Never
      terminationGracePeriodSeconds: 1
      containers: [{name: held, image: "${workload}", args: [hold]}]
- until: pods.exists(p, p.status.phase == 'Running')
- delete: {apiVersion: v1, kind: Namespace, name: "${namespace}-doomed"}
- name: reported
  until: has(doomed.status.conditions)
checks:
- name: remaining content is reported
  claim: condition(doomed, 'NamespaceContentRemaining')
  equals: size(pods) > 0
  within: 10s
  from: reported
- name: remaining finalizers are reported
  claim: condition(doomed, 'NamespaceFinalizersRemaining')
  equals: pods.exists(p, has(p.metadata.finalizers))
  within: 10s
  from: reported
