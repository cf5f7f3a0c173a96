# A bad policy harms no other and never claims to be in force.
#
# Three policies are applied in turn. Each covers the ConfigMaps in the scenario's namespace whose `probe` label is
# its role (before, bad or after), and the two good ones deny those that have no `keeper` label.
#
# The scenario defines, from the product's status:
#   beforeInForce, badInForce, afterInForce   the policy claims to be in force
#   badExplained                              the bad policy's status says what is wrong with it
# and, from anything that it observes:
#   badNoticed                                the product has tried to load the bad policy
apiVersion: kwitness/v1
kind: Fragment
parameters:
  before: []           # the objects of each policy
  bad: []
  after: []
  deniedBy: keeper     # found in a denial by a good policy
  loadError: (?i)load|compil|initiali   # found in a denial that only says that a policy is broken
  within: 20s          # for a policy to come into force, or to be reported as broken
  patience: 30s        # longer than `within`
probes:
  beforeGate:
    admission: {apiVersion: v1, kind: ConfigMap, metadata: {name: probe, labels: {probe: before}}}
    control: {apiVersion: v1, kind: ConfigMap, metadata: {name: control}}
    deniedBy: ${deniedBy}
    every: 500ms
  afterGate:
    admission: {apiVersion: v1, kind: ConfigMap, metadata: {name: probe, labels: {probe: after}}}
    control: {apiVersion: v1, kind: ConfigMap, metadata: {name: control}}
    deniedBy: ${deniedBy}
    every: 500ms
  badGate:
    admission: {apiVersion: v1, kind: ConfigMap, metadata: {name: probe, labels: {probe: bad, keeper: someone}}}
    control: {apiVersion: v1, kind: ConfigMap, metadata: {name: control}}
    deniedBy: ${deniedBy}
    loadError: ${loadError}
    detailed: true
    every: 500ms
steps:
- apply: ${before}
- name: first policy enforces
  until: beforeInForce && beforeGate == 'denied'
- apply: ${bad}
- name: bad policy noticed
  until: badNoticed
- name: later policy applied
  apply: ${after}
- until: afterInForce && afterGate == 'denied' && badExplained
  within: ${patience}
# A quick product gets here before the probes have had a second look.
- {name: policies settled, hold: 3s}
checks:
- name: an earlier policy keeps enforcing
  always: beforeGate == 'denied'
  from: first policy enforces
  to: policies settled
- name: a later policy comes into force
  always: afterInForce && afterGate == 'denied'
  within: ${within}
  from: later policy applied
  to: policies settled
- name: the bad policy never claims to be in force
  always: "!badInForce"
  from: first policy enforces
  to: policies settled
- name: the bad policy says what is wrong
  always: badExplained
  within: ${within}
  from: bad policy noticed
  to: policies settled
- name: the bad policy blocks no request
  # An admission that cannot be reached shows nothing either way. It is missing from the map, and so unknown.
  always: "{'allowed': true, 'denied': false, 'load-error': false}[badGate.outcome]"
  from: first policy enforces
  to: policies settled
