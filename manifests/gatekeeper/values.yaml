# For Gatekeeper's own chart: quick audits, no images but the manager's, and no calls out.
replicas: 1
auditInterval: 2
enableExternalData: false
psp: {enabled: false}
upgradeCRDs: {enabled: false}
postInstall:
  labelNamespace: {enabled: false}
  probeWebhook: {enabled: false}
