//! A plain HTTP request to a pod.

use super::{Forward, Pods, as_json};
use crate::{Context, Result, error::Doing};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::{collections::BTreeMap, fmt};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Http {
    /// The first of these that runs is asked.
    pods: Pods,
    /// The pod's port.
    port: u16,
    /// The path and query; `/` unless given.
    #[serde(default)]
    path: String,
    /// GET unless given, or POST if there is a body.
    method: Option<String>,
    /// Request headers.
    #[serde(default)]
    headers: BTreeMap<String, String>,
    /// A string is sent as it is, and anything else as JSON.
    body: Option<Value>,
}

impl Http {
    fn method(&self) -> &str {
        self.method.as_deref().unwrap_or(if self.body.is_some() { "POST" } else { "GET" })
    }

    pub(super) async fn read(&self, context: &Context) -> Result<Value> {
        // A request with an effect gets a new connection, which cannot have gone stale.
        let forward = match self.method() {
            "GET" => Forward::shared(context, &self.pods, self.port).await?,
            _ => Forward::open(context, &self.pods, self.port).await?.into(),
        };
        let url = format!("http://{}/{}", forward.address, self.path.trim_start_matches('/'));
        let mut request = Forward::client().request(self.method().parse().doing("use the method")?, url);
        request = match &self.body {
            Some(Value::String(text)) => request.body(text.clone()),
            Some(other) => request.json(other),
            None => request,
        };
        request = self.headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        // The address differs every time, and would make every failure look new.
        let response =
            request.send().await.map_err(reqwest::Error::without_url).doing(format!("reach {}", self.pods))?;
        let (status, body) = (response.status().as_u16(), response.text().await.map_err(reqwest::Error::without_url));
        let body = body.doing("read the answer")?;
        Ok(json!({"status": status, "json": as_json(&body), "body": body}))
    }
}

impl fmt::Display for Http {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} /{} on port {} of {}", self.method(), self.path.trim_start_matches('/'), self.port, self.pods)
    }
}
