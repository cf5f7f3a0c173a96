# kind applies this file. The pod network is fixed in /etc/cni/net.d, so there is nothing to install.
apiVersion: v1
kind: ConfigMap
metadata: {name: static-cni, namespace: kube-system}
