apiVersion: kwitness/v1
kind: Scenario
summary: A pause and a cut each stop a client's requests from being answered, until they are healed.
include: [parts/web.yaml]
observe:
  service: {apiVersion: v1, kind: Service, name: web}
probes:
  outcomes: {logs: {pods: {name: client}, matching: "^(ok|failed) "}}
  direct: {http: {pods: {selector: app=web}, port: 8080}, every: 1s}
define:
  isAnswered: outcomes[size(outcomes) - 1].startsWith('ok')
  # Three in a row, so that one slow answer on a busy machine does not pass for a fault.
  isUnanswered: size(outcomes) > 3 && outcomes.slice(size(outcomes) - 3, size(outcomes)).all(o, o.startsWith('failed'))
steps:
- remember: {address: service.spec.clusterIP}
- apply:
    apiVersion: v1
    kind: Pod
    metadata: {name: client}
    spec:
      containers:
      - {name: client, image: "${workload}", args: [get, "http://${address}:8080", --every, 200ms, --timeout, 1s]}
- until: isAnswered
- {name: stopped, fault: {pause: {selector: app=web}}}
- {name: pause, expect: isUnanswered}
- heal: stopped
- {name: pause is healed, expect: isAnswered}
- {name: severed, fault: {cut: {from: {name: client}, to: {selector: app=web}}}}
- {name: cut, expect: "isUnanswered && direct.status == 200 && condition(servers[0], 'Ready')"}
- heal: severed
- {name: cut is healed, expect: isAnswered}
checks:
- name: the server is the same process throughout
  always: size(seen(servers)) == 1 && servers[0].status.containerStatuses[0].restartCount == 0
