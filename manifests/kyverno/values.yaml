# For the chart of Kyverno 1.10 and later: admission and reports only, no hooks, and no calls out.
admissionController:
  replicas: 1
  startupProbe: {periodSeconds: 2, failureThreshold: 120}
  readinessProbe: {initialDelaySeconds: 1, periodSeconds: 2}
  initContainer: {resources: {limits: {cpu: "1"}}}
backgroundController: {enabled: false}
cleanupController: {enabled: false}
crds: {migration: {enabled: false}}
webhooksCleanup: {enabled: false}
policyReportsCleanup: {enabled: false}
cleanupJobs:
  admissionReports: {enabled: false}
  clusterAdmissionReports: {enabled: false}
features:
  registryClient: {credentialHelpers: [default]}
  tuf: {enabled: false}
