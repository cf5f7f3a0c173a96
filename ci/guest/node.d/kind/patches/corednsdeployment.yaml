spec: {replicas: 1, template: {spec: {containers: [{name: coredns, livenessProbe: null}]}}}
