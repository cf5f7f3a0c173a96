# Gives a scenario its own PolicyServer, named after its namespace. Every change to a policy replaces the server's pods.
apiVersion: kwitness/v1
kind: Fragment
product: kubewarden
parameters:
  env: []
observe:
  serverPods: {apiVersion: v1, kind: Pod, namespace: kubewarden, selector: "kubewarden/policy-server=${namespace}"}
steps:
- apply:
    apiVersion: policies.kubewarden.io/v1
    kind: PolicyServer
    metadata: {name: "${namespace}"}
    spec:
      image: ${policyServerImage}
      replicas: 1
      insecureSources: ["modules.kubewarden.svc:8080"]
      sigstoreTrustConfig: no-sigstore
      env: ${env}
