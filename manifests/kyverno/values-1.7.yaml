# For the chart of Kyverno 1.7: one replica that is soon ready.
replicaCount: 1
readinessProbe: {initialDelaySeconds: 1, periodSeconds: 2}
livenessProbe: {failureThreshold: 10}
initResources: {limits: {cpu: "1"}}
