# This hook never runs, so nothing must ask for its image.
apiVersion: v1
kind: Pod
metadata: {name: farewell, annotations: {helm.sh/hook: "pre-delete, post-rollback"}}
spec: {containers: [{name: farewell, image: "127.0.0.1:1/absent:1"}]}
