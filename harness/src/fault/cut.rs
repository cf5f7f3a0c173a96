//! A cut in the network, made with routes inside the sending pods, so that it goes when they go.

use super::{Active, process};
use crate::{
    Context, Result,
    api::{items, text_at},
    probe::Pods,
    scenario::Selection,
    wait::ensure,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::fmt;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Cut {
    /// The pods whose packets are dropped.
    pub from: Pods,
    /// The pods that they cannot reach, directly or through a Service. Without it, the API server.
    to: Option<Pods>,
}

impl Cut {
    async fn addresses(&self, context: &Context) -> Result<Vec<String>> {
        let services = Selection::of("v1", "Service");
        let Some(to) = &self.to else {
            let api_server = context.api.list(&services.named("kubernetes").in_namespace("default")).await?;
            return Ok(api_server.iter().map(|service| text_at(service, "/spec/clusterIP").into()).collect());
        };
        let pods = to.targets(context).await?;
        let mut services = context.api.list(&services.in_namespace(text_at(&pods[0], "/metadata/namespace"))).await?;
        services.retain(|service| {
            let selects = |pod: &Value| {
                let selector = service["spec"]["selector"].as_object();
                selector
                    .is_some_and(|wanted| wanted.iter().all(|(key, value)| pod["metadata"]["labels"][key] == *value))
            };
            pods.iter().any(selects)
        });
        let direct = pods.iter().flat_map(|pod| items(&pod["status"]["podIPs"])).map(|one| &one["ip"]);
        let all = direct.chain(services.iter().flat_map(|service| items(&service["spec"]["clusterIPs"])));
        Ok(all
            .filter_map(Value::as_str)
            .filter(|address| address.parse::<std::net::IpAddr>().is_ok())
            .map(Into::into)
            .collect())
    }

    async fn route(&self, context: &Context, pods: &[Value], verb: &str, addresses: &[String]) -> Result<()> {
        let script = format!(
            r#"{}
            verb=$2; shift 2
            for id in $ids; do break; done
            for address; do
                nsenter -t "$id" -n ip route "$verb" blackhole "$address" || exit 1
                [ "$verb" = delete ] || ! nsenter -t "$id" -n ip route get "$address" 2>/dev/null || exit 1
            done"#,
            process::FIND
        );
        for pod in pods {
            let mark = process::mark(pod, self.from.container_in(pod));
            let command: Vec<_> = ["sh", "-c", &script, "cut", &mark, verb]
                .into_iter()
                .chain(addresses.iter().map(String::as_str))
                .collect();
            context.cluster.on_node(text_at(pod, "/spec/nodeName"), &command, &[]).await?;
        }
        Ok(())
    }

    pub(super) async fn inject(&self, context: Context) -> Result<Active> {
        let (pods, addresses, this) =
            (self.from.targets(&context).await?, self.addresses(&context).await?, self.clone());
        ensure(!addresses.is_empty(), "the far side has no address yet")?;
        ensure(
            pods.iter().all(|pod| pod["spec"]["hostNetwork"] != true),
            "a pod on the node's network cannot be cut off",
        )?;
        self.route(&context, &pods, "replace", &addresses).await?;
        let proof = format!("there is no route to {}", addresses.join(", "));
        Ok(Active::new(proof, async move { this.route(&context, &pods, "delete", &addresses).await }))
    }
}

impl fmt::Display for Cut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cut {} off from {}", self.from, self.to.as_ref().map_or("the API server".into(), Pods::to_string))
    }
}
