# What no fault excuses. Errored is always a true answer here.
apiVersion: kwitness/v1
kind: Fragment
include: [witnesses.yaml]
parameters:
  # A run in which the claim was never made is inconclusive, unless the scenario says that it is meant to be so.
  noStagePasses: false
  noHookCompletes: false
define:
  passedStages: >-
    state in ['', 'Init', 'Scanning', 'Errored'] ? [] :
    state in ['ScanCompleted', 'Parsing'] ? ['/scanner'] : ['/scanner', '/parser']
checks:
- name: a passed stage has finished its work
  each: {scan: scans}
  always: passedStages.all(stage, scan.metadata.name + stage in finished)
  mayBeEmpty: ${noStagePasses}
- name: a Completed hook has finished its work
  each: {scan: scans}
  always: ownCompletedHooks.all(task, task in finished)
  mayBeEmpty: ${noHookCompletes}
- name: an error has its description
  each: {scan: scans}
  always: state != 'Errored' || has(scan.status.errorDescription)
- name: the receiver has forgotten nothing
  always: receiver.json.since == receiverBorn
  controlFor: [a passed stage has finished its work, a Completed hook has finished its work]
