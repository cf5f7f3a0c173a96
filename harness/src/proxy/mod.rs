//! A proxy between a controller and the API server, which records its requests and makes chosen ones go wrong.
//!
//! It runs as a pod. The controller's own token is passed on, so the controller keeps its identity and its RBAC.

mod leases;
mod relay;
mod request;
mod route;
mod server;

pub(crate) use route::{Proxy, route};
pub(crate) use server::main;

use crate::{probe::Pattern, scenario::Span};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The topic of the notes that hold [`Request`]s.
pub(crate) const TOPIC: &str = "request";
const TLS_PORT: u16 = 8443;
/// On the pod's loopback, where only a port forward reaches it.
const CONTROL_PORT: u16 = 8080;

/// One request of a controller.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Request {
    /// As `Kind/namespace/name`. The harness fills it in.
    pub controller: String,
    pub verb: String,
    /// Such as `scans` or `scans/status`.
    pub resource: String,
    pub namespace: String,
    pub name: String,
    /// The status that the API server gave, or 0 if it has not been asked.
    pub code: u16,
    /// The index of the step whose fault hit it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fault: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Verb {
    Create,
    Update,
    Patch,
    Delete,
    Get,
    List,
    Watch,
    /// Any of create, update, patch and delete.
    Write,
}

/// What happens to a chosen request.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Effect {
    /// Answers with this status, such as 403, 409, 429 or 500, and passes nothing on.
    Refuse(u16),
    /// Passes it on after so long.
    Delay(Span),
    /// Passes it on when the fault is healed.
    Hold,
    /// Passes it on, and closes the connection in place of the answer.
    LoseReply,
    /// Ends the open watches, and answers the next with 410.
    Expire,
    /// Kills the controller, and passes nothing on.
    KillBefore,
    /// Passes it on, and kills the controller before it has the answer.
    KillAfter,
    /// Passes a create of a Job or a pod on, and deletes what it made.
    DeleteMade,
}

/// Which requests are chosen.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Rule {
    pub verb: Verb,
    pub resource: String,
    pub name: Option<String>,
    pub body: Option<Pattern>,
    /// Counted from 1, from when the rule is armed.
    pub occurrence: usize,
    /// 0 means all from `occurrence` on.
    pub times: usize,
    pub effect: Effect,
}

impl Request {
    pub(crate) fn is_write(&self) -> bool {
        matches!(self.verb.as_str(), "create" | "update" | "patch" | "delete")
    }
}

impl Rule {
    fn concerns(&self, request: &Request, body: &[u8]) -> bool {
        (serde_json::json!(self.verb) == request.verb || self.verb == Verb::Write && request.is_write())
            && (self.resource == "*" || self.resource == request.resource)
            && self.name.as_ref().is_none_or(|name| *name == request.name)
            && self.body.as_ref().is_none_or(|pattern| pattern.finder()(&String::from_utf8_lossy(body)))
    }
}
