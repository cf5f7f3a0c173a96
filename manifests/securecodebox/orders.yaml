# Tells tasks to `hold`, `fail`, `failOnce` or `succeed`. A task with no order succeeds.
apiVersion: kwitness/v1
kind: Fragment
parameters: {orders: {}}
steps:
- call: {http: {pods: {name: receiver}, port: 8080, path: /orders, body: "${orders}"}, timeout: 30s}
