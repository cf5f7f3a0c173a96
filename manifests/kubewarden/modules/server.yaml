# Installed beside both targets, so that no policy server needs anything from outside the cluster.
apiVersion: v1
kind: List
items:
# Without this, each real policy server begins by fetching Sigstore's trust root. With it, it only logs a warning.
- apiVersion: v1
  kind: ConfigMap
  metadata: {name: no-sigstore, namespace: kubewarden}
  data: {sigstore-trust-config: "{}"}
- apiVersion: v1
  kind: Service
  metadata: {name: modules, namespace: kubewarden}
  spec: {selector: {app: modules}, ports: [{port: 8080}]}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: modules, namespace: kubewarden}
  spec:
    selector: {matchLabels: {app: modules}}
    template:
      metadata: {labels: {app: modules}}
      spec:
        automountServiceAccountToken: false
        volumes: [{name: modules, configMap: {name: modules}}]
        containers:
        - name: modules
          image: "${workload}"
          command: [/kwitness, component, kubewarden-modules, /modules]
          volumeMounts: [{name: modules, mountPath: /modules, readOnly: true}]
          readinessProbe: {httpGet: {path: /keeper, port: 8080}, periodSeconds: 1, timeoutSeconds: 10}
          securityContext:
            {runAsNonRoot: true, readOnlyRootFilesystem: true, allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
