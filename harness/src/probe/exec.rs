//! A command in a container.

use super::{Pods, as_json, pods::api_for};
use crate::{Context, Error, Result, api::text_at, error::Doing, text};
use kube::api::AttachParams;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::fmt;
use tokio::io::{AsyncRead, AsyncReadExt};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Exec {
    /// It runs in the first of these that runs.
    pods: Pods,
    /// The program and its arguments. No shell reads them.
    command: Vec<String>,
}

async fn all_of(stream: Option<impl AsyncRead + Unpin>) -> String {
    let mut bytes = Vec::new();
    if let Some(mut stream) = stream {
        let _ = stream.read_to_end(&mut bytes).await;
    }
    String::from_utf8_lossy(&bytes).into()
}

impl Exec {
    pub(super) async fn read(&self, context: &Context) -> Result<Value> {
        let pod = self.pods.running(context).await?;
        let (api, options) = (api_for(context, &pod), AttachParams::default().container(self.pods.container_in(&pod)));
        let mut process =
            api.exec(text_at(&pod, "/metadata/name"), &self.command, &options).await.doing("run the command")?;
        let status = process.take_status().expect("the status has not been taken");
        let (stdout, stderr, status) = tokio::join!(all_of(process.stdout()), all_of(process.stderr()), status);
        let status = serde_json::to_value(status).unwrap_or_default();
        let code = match text_at(&status, "/details/causes/0/message").parse::<i64>() {
            _ if status["status"] == "Success" => 0,
            Ok(code) if status["reason"] == "NonZeroExitCode" => code,
            _ => {
                return Err(Error::setup(format!(
                    "the command did not run to its end: {}",
                    text_at(&status, "/message")
                )));
            }
        };
        Ok(json!({"exitCode": code, "json": as_json(&stdout), "stdout": stdout, "stderr": stderr}))
    }
}

impl fmt::Display for Exec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}` in {}", text::pasteable(&self.command), self.pods)
    }
}
