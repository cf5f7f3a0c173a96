# A web server behind a Service, and a probe that asks it.
apiVersion: kwitness/v1
kind: Fragment
install:
- manifests: base/web.yaml
observe:
  servers: {apiVersion: v1, kind: Pod, selector: app=web}
