# For Kubescape's own chart: the operator alone, which then finds kwitness's scanner at kubescape:8080.
clusterName: kwitness
capabilities:
  backend-storage: enable   # the only way to leave out the storage service; it leaves out both scanners too
  relevancy: disable
  nodeSbomGeneration: disable
  runtimeObservability: disable
  networkPolicyService: disable
  nodeProfileService: disable
  seccompProfileService: disable
  admissionController: disable
operator:
  triggerSecurityFramework: false
  resources: {limits: {cpu: "2"}}
  env:
  # Without the chart's scanner, the operator's configuration forbids scans. The environment overrides it.
  - {name: COMPONENTS.KUBESCAPE.ENABLED, value: "true"}
  # No setting stops the report to its vendor, so all that is bound for outside goes to a closed port of its own pod.
  - {name: HTTPS_PROXY, value: "http://127.0.0.1:9"}
  - {name: HTTP_PROXY, value: "http://127.0.0.1:9"}
  - {name: NO_PROXY, value: "kubescape,.svc,.cluster.local,10.0.0.0/8,172.16.0.0/12,192.168.0.0/16"}
  - {name: AWS_EC2_METADATA_DISABLED, value: "true"}
