apiVersion: apps/v1
kind: Deployment
metadata: {name: {{ quote .Release.Name }} }
spec:
  selector: {matchLabels: {app: greeter}}
  template:
    metadata: {labels: {app: greeter}}
    spec:
      containers:
      - name: greeter
        image: {{ quote .Values.image }}
        args: [serve, --port, {{ quote .Values.port }}]
        readinessProbe: {tcpSocket: {port: {{ .Values.port }} }, periodSeconds: 1}
