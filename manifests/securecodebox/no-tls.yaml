# Applied over charts before 4.8, which insist on TLS for any store but their own.
apiVersion: apps/v1
kind: Deployment
metadata: {name: securecodebox-controller-manager, namespace: securecodebox-system}
spec: {template: {spec: {containers: [{name: manager, env: [{name: S3_USE_SSL, value: "false"}]}]}}}
