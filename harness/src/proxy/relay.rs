//! What the proxy does with one request.

use super::{Effect, Request, Rule, request};
use axum::{
    body::Body,
    response::{IntoResponse, Response},
};
use futures::StreamExt;
use http::{StatusCode, header};
use serde_json::{Value, json};
use std::{collections::BTreeMap, io, sync::Mutex};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

struct Armed {
    rule: Rule,
    met: usize,
    released: CancellationToken,
}

pub(super) struct Relay {
    client: reqwest::Client,
    /// The API server's address.
    upstream: String,
    rules: Mutex<BTreeMap<usize, Armed>>,
    watches: Mutex<Vec<(Request, CancellationToken)>>,
    pub log: watch::Sender<Vec<Request>>,
}

fn status(code: u16) -> Value {
    let reason = match code {
        403 => "Forbidden",
        404 => "NotFound",
        409 => "Conflict",
        410 => "Expired",
        429 => "TooManyRequests",
        503 => "ServiceUnavailable",
        _ => "InternalError",
    };
    json!({"kind": "Status", "apiVersion": "v1", "status": "Failure", "code": code, "reason": reason, "message": "injected by kwitness"})
}

impl Relay {
    pub(super) fn new(client: reqwest::Client, upstream: String) -> Self {
        Self { client, upstream, rules: Mutex::default(), watches: Mutex::default(), log: watch::Sender::default() }
    }

    pub(super) fn arm(&self, id: usize, rule: Rule) {
        self.rules
            .lock()
            .expect("no holder panics")
            .insert(id, Armed { rule: rule.clone(), met: 0, released: CancellationToken::new() });
        let watches = self.watches.lock().expect("no holder panics");
        watches
            .iter()
            .filter(|(open, _)| rule.effect == Effect::Expire && rule.concerns(open, &[]))
            .for_each(|(_, end)| end.cancel());
    }

    pub(super) fn disarm(&self, id: usize) {
        self.rules.lock().expect("no holder panics").remove(&id).inspect(|armed| armed.released.cancel());
    }

    /// Every rule that concerns the request counts it, and the first whose turn it is gets it.
    fn choose(&self, request: &Request, body: &[u8]) -> Option<(usize, Effect, CancellationToken)> {
        let (mut rules, mut chosen) = (self.rules.lock().expect("no holder panics"), None);
        for (id, Armed { rule, met, released }) in
            rules.iter_mut().filter(|(_, armed)| armed.rule.concerns(request, body))
        {
            *met += 1;
            if *met >= rule.occurrence && (rule.times == 0 || *met - rule.occurrence < rule.times) {
                chosen.get_or_insert((*id, rule.effect, released.clone()));
            }
        }
        chosen
    }

    /// An error closes the connection with no answer.
    pub(super) async fn serve(&self, incoming: http::Request<Body>) -> io::Result<Response> {
        let (mut parts, body) = incoming.into_parts();
        let body = axum::body::to_bytes(body, 64 << 20).await.map_err(io::Error::other)?;
        [header::HOST, header::CONNECTION, header::TRANSFER_ENCODING]
            .iter()
            .for_each(|name| drop(parts.headers.remove(name)));
        let url = format!("{}{}", self.upstream, parts.uri.path_and_query().map_or("/", |path| path.as_str()));
        let send = async |headers| {
            let onward = self.client.request(parts.method.clone(), &url).headers(headers).body(body.clone());
            onward.send().await.map_err(io::Error::other)
        };
        let mut headers = parts.headers.clone();
        let Some(request) = request::describe(&parts.method, &parts.uri, &body) else {
            return Ok(answer(send(headers).await?, CancellationToken::new()));
        };
        let note = |code: u16, fault| self.log.send_modify(|log| log.push(Request { code, fault, ..request.clone() }));

        if let Some((id, effect, released)) = self.choose(&request, &body) {
            if matches!(effect, Effect::LoseReply | Effect::KillAfter) {
                note(send(headers).await?.status().as_u16(), Some(id));
                if effect == Effect::KillAfter {
                    released.cancelled().await;
                }
                return Err(io::ErrorKind::ConnectionAborted.into());
            }
            if effect == Effect::DeleteMade {
                // Only the answer has a generated name. Clients read JSON whatever they asked for.
                [header::ACCEPT, header::ACCEPT_ENCODING].iter().for_each(|name| drop(headers.remove(name)));
                let response = send(headers).await?;
                let (code, made) = (response.status(), response.json::<Value>().await.map_err(io::Error::other)?);
                let name = made["metadata"]["name"].as_str().unwrap_or_default().into();
                self.log.send_modify(|log| log.push(Request { code: code.as_u16(), fault: Some(id), name, ..request }));
                return Ok((code, axum::Json(made)).into_response());
            }
            note(0, Some(id));
            match effect {
                Effect::Refuse(code) => {
                    return Ok((StatusCode::from_u16(code).map_err(io::Error::other)?, axum::Json(status(code)))
                        .into_response());
                }
                Effect::Expire => {
                    let event = json!({"type": "ERROR", "object": status(410)});
                    return Ok(([(header::CONTENT_TYPE, "application/json")], format!("{event}\n")).into_response());
                }
                Effect::Delay(span) => tokio::time::sleep(span.0).await,
                _ => released.cancelled().await,
            }
            if effect == Effect::KillBefore {
                return Err(io::ErrorKind::ConnectionAborted.into());
            }
        }
        let end = CancellationToken::new();
        if request.verb == "watch" {
            let mut watches = self.watches.lock().expect("no holder panics");
            watches.retain(|(_, end)| !end.is_cancelled());
            watches.push((request.clone(), end.clone()));
        }
        let response = send(headers).await?;
        note(response.status().as_u16(), None);
        Ok(answer(response, end))
    }
}

/// Streams the API server's answer until it is over or `end` is cancelled.
fn answer(response: reqwest::Response, end: CancellationToken) -> Response {
    let (code, mut headers) = (response.status(), response.headers().clone());
    [header::CONNECTION, header::TRANSFER_ENCODING].iter().for_each(|name| drop(headers.remove(name)));
    let ended = async move {
        let _when_dropped = end.clone().drop_guard();
        end.cancelled().await;
    };
    (code, headers, Body::from_stream(response.bytes_stream().take_until(ended))).into_response()
}
