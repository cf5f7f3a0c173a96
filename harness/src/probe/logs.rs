//! What containers have printed.

use super::{Pattern, Pods, as_json};
use crate::{
    Context, Result,
    api::{ApiError, pod_path},
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Logs {
    /// The lines of all these pods are joined, in order of pod name.
    pub pods: Pods,
    /// Keeps only lines in which this pattern is found.
    matching: Option<Pattern>,
    /// Reads the container's last run before its present one.
    #[serde(default)]
    previous: bool,
    /// Keeps only lines that are JSON, and gives them parsed.
    #[serde(default)]
    json: bool,
}

impl Logs {
    pub(super) async fn read(&self, context: &Context) -> Result<Value> {
        let (mut lines, wanted) = (Vec::new(), self.matching.as_ref().map(Pattern::finder));
        for pod in self.pods.list(context).await? {
            let path =
                format!("{}/log?container={}&previous={}", pod_path(&pod), self.pods.container_in(&pod), self.previous);
            let log = match context.api.text(http::Method::GET, &path, None).await {
                // A container that has not started, or has no earlier run, has printed nothing.
                Err(ApiError::Refused { code: 400, message }) if !message.contains("is not valid") => continue,
                other => other?,
            };
            let kept = log.lines().filter(|line| wanted.as_ref().is_none_or(|wanted| wanted(line)));
            lines.extend(
                kept.map(|line| if self.json { as_json(line) } else { line.into() }).filter(|line| !line.is_null()),
            );
        }
        Ok(lines.into())
    }
}
