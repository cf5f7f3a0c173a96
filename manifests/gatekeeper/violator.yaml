apiVersion: kwitness/v1
kind: Fragment
parameters: {name: first}
steps:
- apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: "${name}", labels: {role: subject}}}
