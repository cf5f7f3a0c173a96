# For secureCodeBox's own chart: kwitness's store instead of any other, and no calls out.
telemetryEnabled: false
minio: {enabled: false}
s3:
  enabled: true
  # Charts before 5.6 do not quote `port`, so the API server refuses it.
  endpoint: store.securecodebox-system.svc:9000
  bucket: securecodebox
  keySecret: store
  tls: {enabled: false}
# At the chart's own limit of 30Mi, running out of memory could pass for an injected fault.
resources:
  limits: {cpu: "1", memory: 512Mi}
probes:
  readiness: {initialDelaySeconds: 0, periodSeconds: 1, timeoutSeconds: 10}
  liveness: {timeoutSeconds: 10}
