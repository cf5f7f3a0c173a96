//! Rolls policies out to their servers, and gives a policy a webhook only once every pod serves it.

use super::{
    Defect,
    config::{CONFIG_MAPS, Config, Revision, id_of},
    module::http_client,
    pods::{Fleet, PODS, SERVER_LABEL},
    status, validation, workload,
};
use crate::shared::{
    Certificates, Client, Defects, Resource, WEBHOOK_CONFIGURATIONS, Wake, Webhook, items, name_of, namespace_of,
    owner_reference, text_at,
};
use anyhow::{Context, Result};
use serde_json::{Value, json};

const API: &str = "policies.kubewarden.io/v1";
const SERVERS: Resource = Resource::new(API, "PolicyServer", "policyservers");
const NAMESPACED: Resource = Resource::new(API, "AdmissionPolicy", "admissionpolicies");
const CLUSTER_WIDE: Resource = Resource::new(API, "ClusterAdmissionPolicy", "clusteradmissionpolicies");

struct Controller {
    client: Client,
    http: reqwest::Client,
    defects: Defects<Defect>,
}

pub(super) async fn run(defects: Defects<Defect>) -> Result<()> {
    let (client, wake) = (Client::new("kubewarden-controller")?, Wake::default());
    let _everywhere =
        [SERVERS, NAMESPACED, CLUSTER_WIDE, WEBHOOK_CONFIGURATIONS].map(|kind| wake.on(&client, &kind, ""));
    let _at_home = [PODS, workload::DEPLOYMENTS].map(|kind| wake.on(&client, &kind, client.namespace()));
    let controller = Controller { client: client.clone(), http: http_client()?, defects: defects.clone() };
    let passes = async {
        loop {
            wake.after(controller.pass().await).await;
        }
    };
    tokio::select! {
        ended = passes => ended,
        ended = validation::run(&client, defects) => ended,
    }
}

fn kind_of(policy: &Value) -> Resource {
    if namespace_of(policy).is_empty() { CLUSTER_WIDE } else { NAMESPACED }
}

fn server_of(policy: &Value) -> &str {
    text_at(policy, "/spec/policyServer")
}

impl Controller {
    /// An error with one server or policy holds up no other.
    async fn pass(&self) -> Result<()> {
        let client = &self.client;
        let servers = client.list(&SERVERS, "").await?;
        let policies = [client.list(&NAMESPACED, "").await?, client.list(&CLUSTER_WIDE, "").await?].concat();
        let (placed, unplaced): (Vec<_>, Vec<_>) =
            policies.iter().partition(|policy| servers.iter().any(|server| name_of(server) == server_of(policy)));

        // A webhook goes before its policy leaves the pods, or it would refuse what it matches.
        for webhook in client.list_labelled(&WEBHOOK_CONFIGURATIONS, "", SERVER_LABEL).await? {
            if !placed.iter().any(|policy| id_of(policy) == name_of(&webhook)) {
                client.delete(&WEBHOOK_CONFIGURATIONS.path_of(&webhook)).await?;
            }
        }
        let mut outcome = Ok(());
        for policy in unplaced {
            let change = |status: &mut Value| status::without_server(status, server_of(policy));
            outcome = outcome.and(client.update_status(&kind_of(policy), policy, change).await);
        }
        for server in &servers {
            let own: Vec<_> = placed.iter().copied().filter(|policy| server_of(policy) == name_of(server)).collect();
            let served = self.serve(server, &own).await;
            outcome = outcome.and(served.with_context(|| format!("PolicyServer {}", name_of(server))));
        }
        outcome
    }

    async fn serve(&self, server: &Value, policies: &[&Value]) -> Result<()> {
        let (client, name) = (&self.client, workload::name_for(server));
        let certificates = Certificates::stored(client, &name, &name).await?;
        let stored = client.get(&CONFIG_MAPS.path_to(client.namespace(), &name)).await?;
        let mut config = stored.and_then(|stored| Config::read(&stored).ok()).unwrap_or_default();
        config.want(policies);

        // A pod that does not answer must not keep its replacement from being rolled out.
        let fleet = Fleet::ask(client, &self.http, name_of(server), &config.version.to_string()).await;
        for (id, wanted) in &config.wanted {
            let serving = fleet.as_ref().map(|fleet| fleet.serving(id, wanted)).unwrap_or_default();
            if let Some(first) = serving.first().filter(|first| serving.iter().all(|other| other == *first)) {
                config.proven.insert(id.clone(), (*first).clone());
            }
        }
        workload::apply(client, server, &config, &self.defects).await?;

        let (fleet, mut outcome) = (fleet?, Ok(()));
        for policy in policies {
            outcome = outcome.and(self.enforce(policy, server, &certificates, &fleet).await);
        }
        outcome
    }

    async fn enforce(&self, policy: &Value, server: &Value, certificates: &Certificates, fleet: &Fleet) -> Result<()> {
        let (client, id, wanted) = (&self.client, id_of(policy), Revision::of(policy));
        let is_served = !fleet.serving(&id, &wanted).is_empty();
        if is_served {
            let webhook = Webhook {
                name: &format!("{id}.kubewarden.admission"),
                service: &workload::name_for(server),
                path: &format!("/validate/{id}"),
                certificates,
                fields: webhook_fields(policy, client.namespace()),
            };
            let (labels, owners) = (json!({SERVER_LABEL: name_of(server)}), [owner_reference(server)]);
            webhook.register(client, json!({"name": id, "labels": labels, "ownerReferences": owners})).await?;
        }
        let change = |status: &mut Value| status::on_server(status, &id, &wanted, fleet, &self.defects);
        client.update_status(&kind_of(policy), policy, change).await?;
        // Only once the status tells of it. In an outage the webhook stays, and `failurePolicy` decides.
        if !is_served && fleet.error(&id, &wanted).is_some() {
            client.delete(&WEBHOOK_CONFIGURATIONS.path_to("", &id)).await?;
        }
        Ok(())
    }
}

/// A cluster-wide policy never covers `home`, where it could keep its own server from starting.
fn webhook_fields(policy: &Value, home: &str) -> Value {
    let spec = &policy["spec"];
    let (operator, namespace) = match namespace_of(policy) {
        "" => ("NotIn", home),
        own => ("In", own),
    };
    let mut namespaces = spec["namespaceSelector"].clone();
    let scope = json!({"key": "kubernetes.io/metadata.name", "operator": operator, "values": [namespace]});
    namespaces["matchExpressions"] = [items(&namespaces["matchExpressions"]), &[scope]].concat().into();
    json!({
        "rules": spec["rules"],
        "failurePolicy": spec["failurePolicy"],
        "timeoutSeconds": spec["timeoutSeconds"],
        "objectSelector": spec["objectSelector"],
        "namespaceSelector": namespaces,
    })
}
