# Covers only the scenario's own subjects, so that an orphan or kube-root-ca.crt is no violator on any version.
apiVersion: constraints.gatekeeper.sh/v1beta1
kind: NeedsKeeper
metadata: {name: subjects}
spec:
  enforcementAction: warn
  match:
    kinds: [{apiGroups: [""], kinds: [ConfigMap]}]
    labelSelector: {matchLabels: {role: subject}}
