# For the real kubewarden-controller chart. The adapter adds the image.
auditScanner: {enable: false}
resources:
  controller: {requests: {cpu: 10m}}
