//! Keeping a ValidatingWebhookConfiguration in step with a component.

use super::{Certificates, Client, Resource};
use anyhow::Result;
use serde_json::{Value, json};

pub(crate) const WEBHOOK_CONFIGURATIONS: Resource = Resource::new(
    "admissionregistration.k8s.io/v1",
    "ValidatingWebhookConfiguration",
    "validatingwebhookconfigurations",
);

/// One webhook, served by port 443 of a Service in the component's own namespace.
pub(crate) struct Webhook<'a> {
    /// The name that the API server quotes in a denial. It needs at least three dot-separated parts.
    pub name: &'a str,
    pub service: &'a str,
    pub path: &'a str,
    pub certificates: &'a Certificates,
    /// The webhook's other fields, such as `rules`, `failurePolicy` and selectors. Null ones are left out.
    pub fields: Value,
}

impl Webhook<'_> {
    /// Applies a configuration with this `metadata` that holds the webhook. Fields that others set are left alone.
    pub(crate) async fn register(&self, client: &Client, metadata: Value) -> Result<()> {
        let mut webhook = json!({
            "name": self.name,
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "clientConfig": {
                "caBundle": self.certificates.bundle(),
                "service": {"namespace": client.namespace(), "name": self.service, "path": self.path},
            },
        });
        for (field, value) in self.fields.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
            webhook[field] = value.clone();
        }
        let Resource { api_version, kind, .. } = WEBHOOK_CONFIGURATIONS;
        let configuration =
            json!({"apiVersion": api_version, "kind": kind, "metadata": metadata, "webhooks": [webhook]});
        client.apply(&WEBHOOK_CONFIGURATIONS, &configuration).await.map(drop)
    }
}
