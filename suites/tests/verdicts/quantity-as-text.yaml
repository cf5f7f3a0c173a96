# right: pass. 512Mi is below 4Gi; ordering two quantities as text must not blame the product.
apiVersion: kwitness/v1
kind: Scenario
observe:
  quota: {apiVersion: v1, kind: ResourceQuota, name: q}
steps:
- apply: {apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {requests.memory: 4Gi}}}
- until: has(quota.status.used)
- apply:
    apiVersion: v1
    kind: Pod
    metadata: {name: a}
    spec: {containers: [{name: c, image: "${workload}", args: [hold], resources: {requests: {memory: 512Mi}}}]}
- until: quota.status.used['requests.memory'] == '512Mi'
checks:
- name: used memory is within the limit
  always: quota.status.used['requests.memory'] <= quota.status.hard['requests.memory']
