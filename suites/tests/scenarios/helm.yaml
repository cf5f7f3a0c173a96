apiVersion: kwitness/v1
kind: Scenario
summary: A chart gets its dependency and each layer of values, and keeps them through an upgrade.
install:
- chart:
    release: greeter
    chart: ./parts/chart
    values: {image: "${workload}", settings: {data: {b: values, c: values, d: values}}}
    valuesFiles: [parts/more values.yaml]
    set: [settings.data.d=set]
observe:
  settings: {apiVersion: v1, kind: ConfigMap, name: settings}
  pods: {apiVersion: v1, kind: Pod, selector: app=greeter}
probes:
  newPort: {http: {pods: {selector: app=greeter}, port: 9090}}
steps:
- name: installing waits for the pod
  expect: size(pods) == 1 && condition(pods[0], 'Ready')
  within: 0s
- fault: {upgrade: {set: [port=9090]}}
- name: the upgrade takes effect
  expect: newPort.status == 200 && size(seen(pods)) == 2
checks:
- name: later values win
  always: "settings.data == {'a': 'chart', 'b': 'values', 'c': 'file', 'd': 'set'}"
