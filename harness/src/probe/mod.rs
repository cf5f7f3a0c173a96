//! Witnesses that have to be asked: admission, HTTP, commands, logs, events and S3 buckets.

mod admission;
mod events;
mod exec;
mod forward;
mod http;
mod logs;
mod pods;
pub(crate) mod s3;

pub(crate) use forward::Forward;
pub(crate) use logs::Followed;
pub(crate) use pods::Pods;

use crate::{Context, Error, Result, scenario::Span, wait};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::time::Duration;

/// A value that is sampled throughout a run. It has one of `admission`, `http`, `exec`, `logs`, `events` and `s3`.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct Probe {
    /// An object to send through admission as a dry run.
    admission: Option<Value>,
    /// For `admission`: a like object that the policy must allow.
    control: Option<Value>,
    /// For `admission`: a pattern found in this policy's denials and in no others.
    denied_by: Option<Pattern>,
    /// For `admission`: a pattern found in the refusals of a policy that did not load.
    load_error: Option<Pattern>,
    /// For `admission`: what is asked of both objects. For `update` and `delete` they must exist.
    operation: Option<admission::Operation>,
    /// For `admission`: give `{outcome, message, warnings, control}` rather than `allowed` or `denied`.
    detailed: bool,
    /// A request to a pod. It gives `{status, body, json}`.
    http: Option<http::Http>,
    /// A command in a container. It gives `{exitCode, stdout, stderr, json}`.
    exec: Option<exec::Exec>,
    /// The lines that containers have printed.
    logs: Option<logs::Logs>,
    /// Kubernetes events, each `{type, reason, message, count, kind, name}`.
    events: Option<events::Events>,
    /// The objects in a bucket of an installed store: a map from each key to `{size}`.
    s3: Option<s3::S3>,
    /// The pause between samples; 250ms unless given.
    every: Option<Span>,
    /// How long a sample may take before it is unknown; 5s unless given.
    timeout: Option<Span>,
}

/// A regular expression. It may hold `${...}`, so it is compiled where it is used.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub(crate) struct Pattern(pub String);

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match regex::Regex::new(&text.replace("${", "(").replace('}', ")")).or_else(|_| regex::Regex::new(&text)) {
            Ok(_) => Ok(Self(text)),
            Err(error) => Err(format!(
                "bad pattern: {}",
                error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ")
            )),
        }
    }
}

impl Pattern {
    pub(crate) fn finder(&self) -> impl Fn(&str) -> bool + use<> {
        let compiled = regex::Regex::new(&self.0);
        move |text| compiled.as_ref().is_ok_and(|pattern| pattern.is_match(text))
    }
}

impl Probe {
    /// What is wrong with it, beyond the types of its keys.
    pub(crate) fn flaw(&self) -> Option<&'static str> {
        let is_admission = self.admission.is_some();
        let kinds = [
            is_admission,
            self.http.is_some(),
            self.exec.is_some(),
            self.logs.is_some(),
            self.events.is_some(),
            self.s3.is_some(),
        ];
        let needed = [self.control.is_some(), self.denied_by.is_some()];
        let is_object = |one: &Value| one["apiVersion"].is_string() && one["kind"].is_string();
        if kinds.iter().filter(|given| **given).count() != 1 {
            Some("a probe has exactly one of `admission`, `http`, `exec`, `logs`, `events` and `s3`")
        } else if is_admission && needed.contains(&false) {
            Some("an admission probe needs `control`, an object that is allowed, and `deniedBy`, a pattern")
        } else if !is_admission
            && (needed.contains(&true) || self.load_error.is_some() || self.operation.is_some() || self.detailed)
        {
            Some("`control`, `deniedBy`, `loadError`, `operation` and `detailed` go only with `admission`")
        } else if !self.admission.iter().chain(&self.control).all(is_object) {
            Some("`admission` and `control` are objects with `apiVersion` and `kind`")
        } else {
            None
        }
    }

    /// The pause between samples.
    pub(crate) fn interval(&self) -> Duration {
        self.every.map_or(Duration::from_millis(250), |every| every.0)
    }

    /// Takes one sample, or says why it is unknown. It always returns within the probe's own deadline.
    pub(crate) async fn read(&self, context: &Context) -> Result<Value> {
        let read = async {
            match self {
                Self { http: Some(http), .. } => http.read(context).await,
                Self { exec: Some(exec), .. } => exec.read(context).await,
                Self { logs: Some(logs), .. } => logs.read(context).await,
                Self { events: Some(events), .. } => events.read(context).await,
                Self { s3: Some(s3), .. } => s3.read(context).await,
                _ => admission::read(self, context).await,
            }
        };
        let limit = context.scaled(self.timeout.map_or(Duration::from_secs(5), |timeout| timeout.0));
        wait::timeout(limit, read)
            .await
            .unwrap_or_else(|| Err(Error::setup(format!("no answer within {}", Span(limit)))))
    }

    /// Fails if its samples were empty only because it never found a pod.
    pub(crate) fn check_matched(&self, context: &Context) -> Result<()> {
        match &self.logs {
            Some(logs) if !logs.has_matched(context) => Err(Error::setup(format!("there never was a {}", logs.pods))
                .hint("check the name, the selector and the namespace; to show that there is no such pod, observe it")),
            _ => Ok(()),
        }
    }

    /// What it reads, in a few words.
    pub(crate) fn describe(&self) -> String {
        match self {
            Self { http: Some(http), .. } => http.to_string(),
            Self { exec: Some(exec), .. } => exec.to_string(),
            Self { s3: Some(s3), .. } => s3.to_string(),
            Self { logs: Some(logs), .. } => format!("the logs of {}", logs.pods),
            Self { admission: Some(object), .. } => format!("a dry run of {}", crate::api::title(object)),
            _ => "events".into(),
        }
    }
}

/// Text as JSON, or null if it is not.
fn as_json(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_default()
}
