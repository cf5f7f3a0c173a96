# What no fault excuses. Errored is always a true answer here, so these hold whether or not a scan gets far.
apiVersion: kwitness/v1
kind: Fragment
include: [witnesses.yaml]
checks:
- name: a passed stage has finished its work
  always: size(passedStages) == 0 || passedStages.all(t, t in finished)
- name: a Completed hook has finished its work
  always: size(completedHooks) == 0 || completedHooks.all(t, t in finished)
- name: an error has its description
  always: begun.all(s, has(s.status.errorDescription) || s.status.state != 'Errored')
- name: the receiver has forgotten nothing
  always: receiver.json.since == receiverBorn
  controlFor: [a passed stage has finished its work, a Completed hook has finished its work]
