//! Fetching, checking and evaluating one policy module.
//!
//! A module is Rego with a `violation` set. It is given `input.settings` alone to check them, and `input.request` as
//! well to judge a request.

use super::config::Revision;
use crate::shared::{Rego, admission::Decision};
use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use std::time::{Duration, Instant};

/// A client for plain HTTP inside the cluster. The image holds no certificates.
pub(super) fn http_client() -> Result<reqwest::Client> {
    Ok(reqwest::Client::builder().tls_certs_only([]).no_proxy().timeout(Duration::from_secs(10)).build()?)
}

/// A module that has compiled and has accepted its settings.
pub(super) struct Module {
    rego: Rego,
    revision: Revision,
}

impl Module {
    pub(super) async fn load(revision: &Revision) -> Result<Self> {
        let source = fetch(&revision.module).await.with_context(|| format!("cannot fetch {}", revision.module))?;
        Self::compile(&source, revision)
    }

    fn compile(source: &str, revision: &Revision) -> Result<Self> {
        let rego = Rego::compile(source, &[]).with_context(|| format!("cannot compile {}", revision.module))?;
        let flaws = rego.violations(&json!({"settings": revision.settings}))?;
        ensure!(flaws.is_empty(), "the settings are invalid: {}", flaws.join("; "));
        Ok(Self { rego, revision: revision.clone() })
    }

    pub(super) fn decide(&self, request: &Value) -> Decision {
        let decision = match self.rego.violations(&json!({"settings": self.revision.settings, "request": request})) {
            Ok(violations) if violations.is_empty() => Decision::allow(),
            Ok(violations) => Decision::deny(400, violations.join("; ")),
            Err(error) => Decision::deny(500, format!("{error:#}")),
        };
        match &decision.refusal {
            Some((_, message)) if self.revision.mode == "monitor" => {
                tracing::info!("admitted in monitor mode: {message}");
                Decision::allow()
            }
            _ => decision,
        }
    }
}

async fn fetch(address: &str) -> Result<String> {
    match address.split_once("://") {
        Some(("file", path)) => Ok(tokio::fs::read_to_string(path).await?),
        Some(("http", _)) => download(address).await,
        _ => bail!("the reference takes only file:// and http:// modules"),
    }
}

/// A pod loads its modules only once, so it waits a little for a host that is only just coming up.
async fn download(address: &str) -> Result<String> {
    let (client, began) = (http_client()?, Instant::now());
    loop {
        match client.get(address).send().await {
            Err(error) if error.is_connect() && began.elapsed() < Duration::from_secs(5) => {
                tokio::time::sleep(Duration::from_millis(250)).await;
            }
            answer => return Ok(answer?.error_for_status()?.text().await?),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEEPER: &str = include_str!("../../../manifests/kubewarden/modules/keeper.rego");

    fn compile(source: &str, settings: Value, mode: &str) -> Result<Module> {
        Module::compile(source, &Revision { uid: "1".into(), module: "keeper".into(), settings, mode: mode.into() })
    }

    #[test]
    fn only_protect_mode_denies() {
        let denies = |mode, labels| {
            let module = compile(KEEPER, json!({"label": "keeper"}), mode).unwrap();
            module.decide(&json!({"object": {"metadata": {"labels": labels}}})).refusal.is_some()
        };
        assert!(denies("protect", json!({})));
        assert!(!denies("protect", json!({"keeper": "someone"})));
        assert!(!denies("monitor", json!({})));
    }

    #[test]
    fn says_why_it_cannot_load() {
        let error = |source, settings| compile(source, settings, "protect").err().unwrap().to_string();
        assert!(error(KEEPER, json!({})).starts_with("the settings are invalid"));
        assert!(error("package keeper\nviolation[", json!({"label": "keeper"})).starts_with("cannot compile"));
    }
}
