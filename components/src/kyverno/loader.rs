//! Brings policies into force: loads them, points the webhook at their kinds, and only then calls them ready.

use super::{
    Defect,
    policy::{EXEMPT, POLICIES, Policy},
};
use crate::shared::{
    Certificates, Client, Defects, Resource, WEBHOOK_CONFIGURATIONS, Wake, Webhook, conditions, items,
    server::Readiness,
};
use anyhow::Result;
use serde_json::{Value, json};
use std::{collections::BTreeSet, sync::Arc};
use tokio::sync::watch;

pub(super) const SERVICE: &str = "kyverno-svc";
const CONFIGURATION: &str = "kyverno-resource-validating-webhook-cfg";

pub(super) struct Loader {
    pub client: Client,
    pub defects: Defects<Defect>,
    pub certificates: Certificates,
    pub loaded: watch::Sender<Arc<Vec<Policy>>>,
}

impl Loader {
    pub(super) async fn run(&self, readiness: &Readiness) -> Result<()> {
        let wake = Wake::default();
        let _watch = wake.on(&self.client, &POLICIES, "");
        loop {
            wake.after(self.pass().await.map(|()| readiness.set(true))).await;
        }
    }

    async fn pass(&self) -> Result<()> {
        let objects = self.client.list(&POLICIES, "").await?;
        let (mut policies, mut errors) = (Vec::new(), Vec::new());
        for object in &objects {
            errors.push(self.load(object).map(|policy| policies.push(policy)).err());
        }
        let resources = policies.iter().flat_map(Policy::resources).collect();
        self.loaded.send_replace(Arc::new(policies));
        if self.defects.has(Defect::EarlyReady) {
            self.write_statuses(&objects, &errors).await?;
            return self.register(resources).await;
        }
        self.register(resources).await?;
        self.write_statuses(&objects, &errors).await
    }

    fn load(&self, object: &Value) -> Result<Policy> {
        let mut policy = Policy::read(object)?;
        if self.defects.has(Defect::StaleAction) {
            let loaded = self.loaded.borrow();
            let earlier = loaded.iter().find(|one| one.object["metadata"]["uid"] == object["metadata"]["uid"]);
            policy.action = earlier.map_or(policy.action, |earlier| earlier.action);
        }
        Ok(policy)
    }

    async fn register(&self, resources: BTreeSet<&Resource>) -> Result<()> {
        let rule = |resource: &Resource| {
            let (group, version) = resource.api_version.split_once('/').unwrap_or(("", &resource.api_version));
            json!({
                "apiGroups": [group], "apiVersions": [version], "resources": [resource.plural],
                "operations": ["CREATE", "UPDATE", "DELETE"], "scope": "Namespaced",
            })
        };
        let rules: Vec<_> = resources.into_iter().map(rule).collect();
        let stored = self.client.get(&WEBHOOK_CONFIGURATIONS.path_to("", CONFIGURATION)).await?.unwrap_or_default();
        if items(&stored["webhooks"][0]["rules"]) == rules {
            return Ok(());
        }
        let others = json!({"key": "kubernetes.io/metadata.name", "operator": "NotIn", "values": EXEMPT});
        let webhook = Webhook {
            name: "validate.kyverno.svc-fail",
            service: SERVICE,
            path: "/validate",
            certificates: &self.certificates,
            fields: json!({
                "rules": rules, "namespaceSelector": {"matchExpressions": [others]},
                "failurePolicy": "Fail", "sideEffects": "NoneOnDryRun",
            }),
        };
        webhook.register(&self.client, json!({"name": CONFIGURATION})).await
    }

    async fn write_statuses(&self, objects: &[Value], errors: &[Option<anyhow::Error>]) -> Result<()> {
        for (object, error) in objects.iter().zip(errors) {
            let change = |status: &mut Value| match error {
                None => conditions::set(status, "Ready", true, "Succeeded", "Ready"),
                Some(error) => conditions::set(status, "Ready", false, "Failed", &format!("{error:#}")),
            };
            self.client.update_status(&POLICIES, object, change).await?;
        }
        Ok(())
    }
}
