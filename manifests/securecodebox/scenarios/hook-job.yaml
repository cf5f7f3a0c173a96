apiVersion: kwitness/v1
kind: Scenario
name: securecodebox/hook-job
summary: A hook's Job and account are made as documented, from the hook, the scan and the operator's settings.
include:
- ../truth.yaml
- ../scan-type.yaml
- {file: ../scan-type.yaml, with: {scope: Cluster}}
observe:
  roles: {apiVersion: rbac.authorization.k8s.io/v1, kind: Role}
  bindings: {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding}
define:
  hookJobs: seen(jobs).filter(j, 'securecodebox.io/hook-name' in j.metadata.labels)
  plain: hookJobs.filter(j, j.metadata.labels.scan == 'one')[0]
  custom: hookJobs.filter(j, j.metadata.labels.scan == 'two')[0]
  plainPod: plain.spec.template.spec
  customPod: custom.spec.template.spec
steps:
# The real chart does not give these rights, which is the subject of cluster-wide.yaml.
- apply:
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: &role cluster-wide-scans}
    rules:
    - apiGroups: [execution.securecodebox.io]
      resources: [clusterscantypes, clusterparsedefinitions, clusterscancompletionhooks]
      verbs: [get, list, watch]
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: *role}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: *role}
    subjects: [{kind: Group, name: "system:serviceaccounts:securecodebox-system"}]
- name: operator stopped
  fault: {scaleToZero: {name: securecodebox-controller-manager, namespace: securecodebox-system}}
- patch:
    apiVersion: apps/v1
    kind: Deployment
    name: securecodebox-controller-manager
    namespace: securecodebox-system
    json:
    - {op: add, path: &env /spec/template/spec/containers/0/env/-, value: {name: CUSTOM_CA_CERTIFICATE_NAME, value: ca.crt}}
    - {op: add, path: *env, value: {name: CUSTOM_CA_CERTIFICATE_EXISTING_CERTIFICATE, value: kube-root-ca.crt}}
- heal: operator stopped
- apply:
  - {apiVersion: v1, kind: ServiceAccount, metadata: {name: own}}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: Role
    metadata: {name: scan-completion-hook}
    rules: [{apiGroups: [""], resources: [configmaps], verbs: [get]}]
  - apiVersion: execution.securecodebox.io/v1
    kind: ScanCompletionHook
    metadata: {name: plain}
    spec:
      type: ReadAndWrite
      image: ${workload}
      env: [&worker {name: KWITNESS_COMPONENT, value: securecodebox-worker}, {name: TASK, value: plain}]
      tolerations: &hookTolerations [{key: hook, operator: Exists}]
      affinity: &hookAffinity
        nodeAffinity:
          preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: &any {matchExpressions: [{key: any, operator: Exists}]}}]
  - apiVersion: execution.securecodebox.io/v1
    kind: ClusterScanCompletionHook
    metadata: {name: &long a-hook-whose-name-is-too-long-to-fit-in-the-name-of-its-job}
    spec:
      type: ReadOnly
      image: ${workload}
      imagePullPolicy: Never
      imagePullSecrets: [{name: registry}]
      env: [*worker, {name: TASK, value: *long}]
      serviceAccountName: own
      ttlSecondsAfterFinished: 3600
      resources: {requests: {cpu: 10m}}
      volumes: [{name: scratch, emptyDir: {}}]
      volumeMounts: [{name: scratch, mountPath: /scratch}]
      nodeSelector: {kubernetes.io/os: linux}
      tolerations: *hookTolerations
      affinity: *hookAffinity
  - apiVersion: execution.securecodebox.io/v1
    kind: Scan
    metadata: {name: two, labels: {scan: two}}
    spec:
      resourceMode: clusterWide
      scanType: probe
      parameters: [first]
      env: [{name: SCAN_NAME, value: two}]
      nodeSelector: {beta.kubernetes.io/os: linux}
      tolerations: [{key: scan, operator: Exists}]
      affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 2, preference: *any}]}}
- include: ../start.yaml
- {name: each scan runs the one hook of its mode, expect: size(done) == 2 && size(hookJobs) == 2 && size(completedHooks) == 2, within: 150s}
- name: the Job is named and labelled for its hook and scan
  expect: >-
    plain.metadata.name.matches('^plain-one-[a-z0-9]{5}$')
    && custom.metadata.name.matches('^a-hook-whose-name-is-too-long-to-fit-in-the-name-of-its-j-[a-z0-9]{5}$')
    && plain.metadata.labels['securecodebox.io/hook-name'] == 'plain'
    && [plain, custom].map(j, j.metadata.labels['securecodebox.io/job-type']) == ['read-and-write-hook', 'read-only-hook']
    && hookJobs.all(j, scans.exists(s, s.metadata.name == j.metadata.labels.scan && s.metadata.uid == j.metadata.ownerReferences[0].uid))
  within: 10s
- name: the Job retries three times, and lasts as long as the hook says
  expect: >-
    hookJobs.all(j, j.spec.backoffLimit == 3 && j.spec.template.spec.restartPolicy == 'Never')
    && !has(plain.spec.ttlSecondsAfterFinished) && custom.spec.ttlSecondsAfterFinished == 3600
  within: 10s
- name: the pod is confined, and marked to be left alone
  expect: >-
    hookJobs.map(j, j.spec.template).all(t,
      t.metadata.labels['app.kubernetes.io/managed-by'] == 'securecodebox'
      && t.metadata.annotations == {'auto-discovery.securecodebox.io/ignore': 'true', 'sidecar.istio.io/inject': 'false'}
      && t.spec.containers.map(c, c.name) == ['hook']
      && t.spec.containers[0].securityContext == {'runAsNonRoot': true, 'readOnlyRootFilesystem': true, 'privileged': false,
        'allowPrivilegeEscalation': false, 'capabilities': {'drop': ['ALL']}})
  within: 10s
- name: the pod has the hook's settings, the CA certificate and URLs for an hour
  expect: >-
    customPod.containers[0].env.map(e, e.name).sort() == ['KWITNESS_COMPONENT', 'NAMESPACE', 'NODE_EXTRA_CA_CERTS', 'SCAN_NAME', 'TASK']
    && customPod.containers[0].volumeMounts.map(m, m.mountPath).sort() == ['/etc/ssl/certs/ca.crt', '/scratch']
    && customPod.containers[0].imagePullPolicy == 'Never' && customPod.imagePullSecrets == [{'name': 'registry'}]
    && plainPod.containers[0].args.all(u, u.contains('X-Amz-Expires=3600&'))
  within: 10s
- name: a hook's resources replace all the defaults
  expect: >-
    plainPod.containers[0].resources == {'requests': {'cpu': '200m', 'memory': '100Mi'}, 'limits': {'cpu': '400m', 'memory': '200Mi'}}
    && customPod.containers[0].resources == {'requests': {'cpu': '10m'}}
  within: 10s
- name: a scan's placement replaces the hook's, but node selectors are merged
  expect: >-
    [plainPod, customPod].map(p, p.tolerations.map(t, t.key)) == [['hook'], ['scan']]
    && [plainPod, customPod].map(p, p.affinity.nodeAffinity.preferredDuringSchedulingIgnoredDuringExecution[0].weight) == [1, 2]
    && customPod.nodeSelector == {'kubernetes.io/os': 'linux', 'beta.kubernetes.io/os': 'linux'}
  within: 10s
- name: a hook's own account is left alone, and the shared one has just its rights
  expect: >-
    [plainPod, customPod].map(p, p.serviceAccountName) == ['scan-completion-hook', 'own']
    && bindings.map(b, b.subjects[0].name).sort() == ['lurker', 'parser', 'scan-completion-hook']
    && roles.filter(r, r.metadata.name == 'scan-completion-hook')[0].rules.map(r, r.resources + r.verbs)
      == [['scans', 'get'], ['scans/status', 'get', 'patch']]
  within: 10s
