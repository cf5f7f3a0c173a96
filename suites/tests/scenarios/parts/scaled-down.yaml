apiVersion: apps/v1
kind: Deployment
metadata: {name: blue-web}
status: {replicas: 1}
---
apiVersion: v1
kind: Pod
metadata: {labels: {app: web}}
status: {phase: Running}
