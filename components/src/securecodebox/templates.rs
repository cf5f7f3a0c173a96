//! The Jobs of scanners, parsers and hooks.

use super::{
    accounts,
    jobs::{HOOK_NAME, JOB_TYPE},
    operator::Turn,
    order::{Entry, READ_AND_WRITE},
    store::FINDINGS,
};
use crate::shared::{items, name_of, namespace_of, owner_reference};
use serde_json::{Value, json};

/// With a dash and five random characters, a name then fits in a label's value.
const LONGEST_PREFIX: usize = 57;

/// The ScanType's Job, with the Scan's parameters and a lurker beside the scanner.
pub(super) fn scanner(turn: &Turn<'_>, scan_type: &Value) -> Value {
    let (scan, settings) = (turn.scan, &turn.operator.settings);
    let results = json!([{"name": "scan-results", "mountPath": "/home/securecodebox/"}]);
    let mut spec = scan_type["jobTemplate"]["spec"].clone();
    let pod = &mut spec["template"]["spec"];
    if let Some(scanner) = pod["containers"].get_mut(0) {
        extend(&mut scanner["command"], &scan["spec"]["parameters"]);
        extend(&mut scanner["env"], &scan["spec"]["env"]);
        extend(&mut scanner["volumeMounts"], &results);
        scanner["args"] = Value::Null;
        let url = turn.operator.store.upload_url(scan, turn.raw_file(), settings.scan_urls_last);
        let lurker = json!([{
            "name": "lurker",
            "image": settings.lurker_image,
            "command": ["/kwitness", "component", "securecodebox-lurker"],
            "args": ["--container", scanner["name"], "--file", scan_type["extractResults"]["location"], "--url", url],
            "env": [from_field("POD_NAME", "metadata.name")],
            "volumeMounts": results,
            "securityContext": confined(),
        }]);
        extend(&mut pod["containers"], &lurker);
    }
    extend(&mut pod["volumes"], &json!([{"name": "scan-results", "emptyDir": {}}]));
    if pod["serviceAccountName"].is_null() {
        pod["serviceAccountName"] = accounts::LURKER.into();
    }
    job(scan, "scan", "scanner", spec)
}

pub(super) fn parser(turn: &Turn<'_>, definition: &Value) -> Value {
    let (store, last) = (&turn.operator.store, turn.operator.settings.parser_urls_last);
    let urls = [store.download_url(turn.scan, turn.raw_file(), last), store.upload_url(turn.scan, FINDINGS, last)];
    job(turn.scan, "parse", "parser", spec(turn, definition, "parser", accounts::PARSER, &urls))
}

pub(super) fn hook(turn: &Turn<'_>, entry: &Entry, hook: &Value) -> Value {
    let (store, last) = (&turn.operator.store, turn.operator.settings.hook_urls_last);
    let files = [turn.raw_file(), FINDINGS];
    let mut urls = files.map(|file| store.download_url(turn.scan, file, last)).to_vec();
    if entry.kind == READ_AND_WRITE {
        urls.extend(files.map(|file| store.upload_url(turn.scan, file, last)));
    }
    let account = hook["serviceAccountName"].as_str().unwrap_or(accounts::HOOK);
    let mut job = job(turn.scan, &entry.hook_name, entry.job_type(), spec(turn, hook, "hook", account, &urls));
    job["metadata"]["labels"][HOOK_NAME] = entry.hook_name.as_str().into();
    job
}

/// The `spec` of a parser's or a hook's Job. Both are defined by the same fields.
fn spec(turn: &Turn<'_>, definition: &Value, container: &str, account: &str, urls: &[String]) -> Value {
    let asked = &definition["resources"];
    let resources = match ["requests", "limits"]
        .iter()
        .any(|key| asked[key].as_object().is_some_and(|set| !set.is_empty()))
    {
        true => asked.clone(),
        false => json!({"requests": {"cpu": "200m", "memory": "100Mi"}, "limits": {"cpu": "400m", "memory": "200Mi"}}),
    };
    let mut env =
        json!([from_field("NAMESPACE", "metadata.namespace"), {"name": "SCAN_NAME", "value": name_of(turn.scan)}]);
    extend(&mut env, &definition["env"]);
    let (mut mounts, mut volumes) = (definition["volumeMounts"].clone(), definition["volumes"].clone());
    if let Some(config_map) = &turn.operator.settings.ca_config_map {
        let (name, key) = ("ca-certificate", &turn.operator.settings.ca_key);
        let path = format!("/etc/ssl/certs/{key}");
        extend(&mut volumes, &json!([{"name": name, "configMap": {"name": config_map}}]));
        extend(&mut mounts, &json!([{"name": name, "readOnly": true, "mountPath": path, "subPath": key}]));
        extend(&mut env, &json!([{"name": "NODE_EXTRA_CA_CERTS", "value": path}]));
    }
    json!({
        "backoffLimit": 3,
        "ttlSecondsAfterFinished": definition["ttlSecondsAfterFinished"],
        "template": {"spec": {
            "restartPolicy": "Never",
            "serviceAccountName": account,
            "imagePullSecrets": definition["imagePullSecrets"],
            "affinity": definition["affinity"],
            "tolerations": definition["tolerations"],
            "nodeSelector": definition["nodeSelector"],
            "volumes": volumes,
            "containers": [{
                "name": container,
                "image": definition["image"],
                "imagePullPolicy": definition["imagePullPolicy"],
                "args": urls,
                "env": env,
                "resources": resources,
                "volumeMounts": mounts,
                "securityContext": confined(),
            }],
        }},
    })
}

/// Adds what every Job has: its owner, its labels, and the Scan's say in where its pod runs.
fn job(scan: &Value, prefix: &str, job_type: &str, mut spec: Value) -> Value {
    let template = &mut spec["template"];
    template["metadata"]["labels"]["app.kubernetes.io/managed-by"] = "securecodebox".into();
    template["metadata"]["annotations"]["auto-discovery.securecodebox.io/ignore"] = "true".into();
    template["metadata"]["annotations"]["sidecar.istio.io/inject"] = "false".into();
    for field in ["affinity", "tolerations"].into_iter().filter(|field| !scan["spec"][field].is_null()) {
        template["spec"][field] = scan["spec"][field].clone();
    }
    for (key, value) in scan["spec"]["nodeSelector"].as_object().into_iter().flatten() {
        template["spec"]["nodeSelector"][key] = value.clone();
    }
    let mut labels = scan["metadata"]["labels"].clone();
    labels[JOB_TYPE] = job_type.into();
    let name: String = format!("{prefix}-{}", name_of(scan)).chars().take(LONGEST_PREFIX).collect();
    let metadata = json!({
        "generateName": format!("{}-", name.trim_end_matches(['-', '.'])),
        "namespace": namespace_of(scan),
        "labels": labels,
        "ownerReferences": [owner_reference(scan)],
    });
    json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec})
}

fn extend(list: &mut Value, more: &Value) {
    *list = [items(list), items(more)].concat().into();
}

fn from_field(name: &str, path: &str) -> Value {
    json!({"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}})
}

fn confined() -> Value {
    json!({
        "runAsNonRoot": true, "readOnlyRootFilesystem": true, "privileged": false, "allowPrivilegeEscalation": false,
        "capabilities": {"drop": ["ALL"]},
    })
}
