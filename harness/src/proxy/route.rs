//! Starts a proxy and sends a controller through it, by changing the controller's pod template and not its image.

use super::{CONTROL_PORT, Request, Rule, TLS_PORT, TOPIC, leases};
use crate::{
    Context, Result,
    api::{items, text_at},
    error::Doing,
    fault::Workload,
    install,
    probe::{Forward, Pods},
    progress,
    wait::{self, ensure},
};
use futures::TryStreamExt;
use http::Method;
use serde_json::{Value, json};
use std::{collections::BTreeMap, sync::Arc, time::Duration};
use tokio::{io::AsyncBufReadExt, sync::watch};
use tokio_util::{io::StreamReader, task::AbortOnDropHandle};

const ACCOUNT: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

/// The harness's end of one controller's proxy.
pub(crate) struct Proxy {
    forward: Forward,
    /// For each fault, the first request that it hit.
    hits: watch::Receiver<BTreeMap<usize, Request>>,
    _recording: AbortOnDropHandle<()>,
}

fn pod(name: &str, image: &str) -> Value {
    let container = json!({
        "name": "proxy", "image": image, "command": ["/kwitness", "proxy"],
        "env": [{"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}}],
        "volumeMounts": [{"name": "cluster", "mountPath": "/cluster"}],
        "securityContext": {"runAsNonRoot": true, "allowPrivilegeEscalation": false, "capabilities": {"drop": ["ALL"]}},
    });
    let volume = json!({"name": "cluster", "configMap": {"name": "kube-root-ca.crt"}});
    let spec = json!({"automountServiceAccountToken": false, "restartPolicy": "Never", "containers": [container], "volumes": [volume]});
    json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec})
}

/// Clients find the API server by two variables, and trust the authority that lies beside their token.
fn detour(workload: &Value, name: &str, address: &str) -> Value {
    let container = |container: &Value| {
        json!({
            "name": container["name"],
            "env": [{"name": "KUBERNETES_SERVICE_HOST", "value": address}, {"name": "KUBERNETES_SERVICE_PORT", "value": TLS_PORT.to_string()}],
            "volumeMounts": [{"name": name, "mountPath": ACCOUNT, "readOnly": true}],
        })
    };
    let sources = json!([
        {"serviceAccountToken": {"path": "token"}},
        {"configMap": {"name": name}},
        {"downwardAPI": {"items": [{"path": "namespace", "fieldRef": {"fieldPath": "metadata.namespace"}}]}},
    ]);
    let containers: Vec<_> = items(&workload["spec"]["template"]["spec"]["containers"]).iter().map(container).collect();
    json!({"spec": {"template": {"spec": {"containers": containers, "volumes": [{"name": name, "projected": {"sources": sources}}]}}}})
}

/// Returns once every pod of the controller goes through the new proxy and is ready to work.
pub(crate) async fn route(context: &Context, controller: &Workload) -> Result<Arc<Proxy>> {
    let (api, limit) = (&context.api, context.scaled(Duration::from_secs(180)));
    let _stage = progress::stage(format!("sending {} through a proxy", controller.selection()));
    let path = controller.path(context).await?;
    let (workload, name) = (api.get(&path).await?, format!("kwitness-proxy-{:04x}", rand::random::<u16>()));
    let namespace = text_at(&workload, "/metadata/namespace");
    ensure(
        !context.cluster.is_borrowed() || context.installed.namespaces().contains(namespace),
        "only a controller that the scenario installed can be sent through a proxy here",
    )?;
    let own = [pod(&name, &context.workload)];
    install::apply(context, &own).await?;
    install::ready(context, &own, limit).await?;
    let pods = Pods { name: Some(name.clone()), ..Pods::default() };
    let forward = Forward::open(context, &pods, CONTROL_PORT).await?;
    let authority = wait::until(limit, "the proxy", || ask(&forward, Method::GET, "authority", None)).await?;

    let metadata = json!({"name": name, "namespace": namespace});
    install::apply(
        context,
        &[json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"ca.crt": authority}})],
    )
    .await?;
    let patch = detour(&workload, &name, text_at(&pods.targets(context).await?[0], "/status/podIP"));
    api.send(Method::PATCH, &path, Some(("application/strategic-merge-patch+json", &patch))).await?;
    let (sender, hits) = watch::channel(BTreeMap::new());
    let recording = record(
        context.clone(),
        forward.address,
        format!("{}/{namespace}/{}", text_at(&workload, "/kind"), text_at(&workload, "/metadata/name")),
        sender,
    );
    let proxy = Proxy { forward, hits, _recording: AbortOnDropHandle::new(tokio::spawn(recording)) };

    install::ready(context, std::slice::from_ref(&workload), limit).await?;
    let are_all_new = async || {
        let is_new = |pod: &Value| items(&pod["spec"]["volumes"]).iter().any(|volume| volume["name"] == name);
        ensure(controller.pods(context).await?.iter().all(is_new), "one is still there")
    };
    wait::until(limit, "the controller's earlier pods to go", are_all_new).await?;
    leases::hand_over(context, &workload).await.map(|()| proxy.into())
}

async fn ask(forward: &Forward, method: Method, path: &str, rule: Option<&Rule>) -> Result<String> {
    let request = Forward::client().request(method, format!("http://{}/{path}", forward.address));
    let response =
        rule.into_iter().fold(request, reqwest::RequestBuilder::json).timeout(Duration::from_secs(60)).send().await;
    response
        .and_then(reqwest::Response::error_for_status)
        .doing("reach the proxy")?
        .text()
        .await
        .doing("reach the proxy")
}

/// Copies the proxy's log into the history, taking up where it stopped if the forward breaks.
async fn record(
    context: Context,
    address: std::net::SocketAddr,
    controller: String,
    hits: watch::Sender<BTreeMap<usize, Request>>,
) {
    let mut recorded = 0;
    loop {
        if let Ok(response) = Forward::client().get(format!("http://{address}/log/{recorded}")).send().await {
            let mut lines = StreamReader::new(response.bytes_stream().map_err(std::io::Error::other)).lines();
            while let Some(request) =
                lines.next_line().await.ok().flatten().and_then(|line| serde_json::from_str(&line).ok())
            {
                let request = Request { controller: controller.clone(), ..request };
                (context.note)(TOPIC, json!(request));
                request.fault.inspect(|id| hits.send_modify(|hits| _ = hits.entry(*id).or_insert(request.clone())));
                recorded += 1;
            }
        }
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
}

impl Proxy {
    pub(crate) async fn arm(&self, id: usize, rule: &Rule) -> Result<()> {
        ask(&self.forward, Method::PUT, &format!("rules/{id}"), Some(rule)).await.map(drop)
    }

    /// Also lets go of what the rule holds.
    pub(crate) async fn disarm(&self, id: usize) -> Result<()> {
        ask(&self.forward, Method::DELETE, &format!("rules/{id}"), None).await.map(drop)
    }

    /// Waits for the first request that the rule hits.
    pub(crate) async fn hit(&self, id: usize) -> Result<Request> {
        Ok(self.hits.clone().wait_for(|hits| hits.contains_key(&id)).await.doing("follow the proxy")?[&id].clone())
    }
}
