//! How scenarios steer the scanner. The ConfigMap `orders` maps the `account` of a scan request to some words.

use crate::shared::{Client, Resource};
use anyhow::Result;
use serde_json::{Value, json};

pub(super) const CONFIG_MAPS: Resource = Resource::new("v1", "ConfigMap", "configmaps");

pub(super) struct Orders(String);

impl Orders {
    pub(super) async fn read(client: &Client, account: &str) -> Result<Self> {
        let all = client.get(&CONFIG_MAPS.path_to(client.namespace(), "orders")).await?.unwrap_or_default();
        Ok(Self(all["data"][account].as_str().unwrap_or_default().into()))
    }

    pub(super) fn has(&self, word: &str) -> bool {
        self.0.split_whitespace().any(|one| one == word)
    }

    /// What `/v1/status` says of a scan that has ended. The type is always `notBusy`, which is all that old clients read.
    pub(super) fn last_answer(&self, id: &str, outcome: &str, detail: &str) -> Value {
        if self.has("bare") {
            json!({"type": "notBusy"})
        } else if self.has("old") {
            json!({"id": id, "type": "notBusy"})
        } else if self.has("other-id") {
            json!({"id": "another-scan", "type": "notBusy", "outcome": "succeeded"})
        } else if self.has("no-id") {
            json!({"type": "notBusy", "outcome": "succeeded"})
        } else {
            json!({"id": id, "type": "notBusy", "outcome": outcome, "response": detail})
        }
    }
}
