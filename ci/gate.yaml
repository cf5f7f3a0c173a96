# kwitness's own release gate: every reference passes all of its scenarios, on two Kubernetes versions.
apiVersion: kwitness/v1
kind: Gate
targets:
- &reference {product: gatekeeper, target: reference, kubernetes: [1.32.2, 1.33.4]}
- {<<: *reference, product: kubescape}
- {<<: *reference, product: kubewarden}
- {<<: *reference, product: kyverno}
- {<<: *reference, product: securecodebox}
