//! A small HTTP server and client, for scenarios that need traffic between pods.

use super::{lifetime::end_on_signal, say};
use crate::{
    Error, Result,
    error::{Doing, causes},
    scenario::Span,
};
use http::{Method, StatusCode, Uri};
use serde_json::{Value, json};
use std::net::SocketAddr;

pub(super) fn serve(address: SocketAddr) -> Result<u8> {
    end_on_signal(0)?;
    runtime()?.block_on(async {
        let listener = tokio::net::TcpListener::bind(address).await.doing(format_args!("listen on {address}"))?;
        say(format_args!("started: serving on {}", listener.local_addr().doing("find the port")?));
        axum::serve(listener, axum::Router::new().fallback(answer)).await.doing("serve")?;
        Ok(0)
    })
}

async fn answer(method: Method, uri: Uri, body: String) -> (StatusCode, axum::Json<Value>) {
    say(format_args!("{method} {uri}"));
    let status = uri.path().strip_prefix("/status/").and_then(|code| code.parse().ok()).unwrap_or(StatusCode::OK);
    let host = nix::unistd::gethostname().unwrap_or_default();
    let account = json!({
        "host": host.to_string_lossy(),
        "method": method.as_str(),
        "path": uri.path(),
        "query": uri.query(),
        "body": body,
    });
    (status, axum::Json(account))
}

pub(super) fn get(url: &url::Url, timeout: Span, every: Option<Span>) -> Result<u8> {
    end_on_signal(u8::from(every.is_none()))?;
    crate::tls::prepare();
    runtime()?.block_on(async {
        // The image holds no certificates, and a client that looks for the system's cannot be built without them.
        let client = reqwest::Client::builder().tls_certs_only([]).no_proxy().timeout(timeout.0);
        let client = client.build().doing("make an HTTP client")?;
        let fetch = async || client.get(url.clone()).send().await?.error_for_status()?.text().await;
        let Some(every) = every else {
            say(fetch().await.map_err(|error| Error::setup(causes(&error)))?);
            return Ok(0);
        };
        say(format_args!("started: getting {url} every {every}"));
        loop {
            match fetch().await {
                Ok(body) => say(format_args!("ok {}", body.trim_end())),
                Err(error) => say(format_args!("failed {}", causes(&error))),
            }
            tokio::time::sleep(every.0).await;
        }
    })
}

fn runtime() -> Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build().doing("start the runtime")
}
