# Replaces the scanner's orders: words for each command's name. docs/kubescape.md lists them.
apiVersion: kwitness/v1
kind: Fragment
parameters:
  orders: {}
steps:
- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: orders, namespace: kubescape}, data: "${orders}"}
