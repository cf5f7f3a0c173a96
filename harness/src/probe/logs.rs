//! What containers have printed.
//!
//! The kubelet rotates a long log, and then serves only its newest part. So each log is also followed as a stream, which
//! goes on through a rotation and supplies the lines before it.

use super::{Pattern, Pods, as_json};
use crate::{
    Context, Error, Result,
    api::{Api, ApiError, container_statuses, pod_path, text_at, title},
};
use futures::{AsyncBufReadExt, StreamExt};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::{
    collections::{HashMap, HashSet},
    sync::Mutex,
};
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

/// Each stream costs the node an inotify instance, so past so many, only a log of [`LONG`] bytes gets one.
const FEW: usize = 8;
const LONG: usize = 256 << 10;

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

/// The kubelet's time stamp of a line, and its value, which is null if the probe does not keep it.
type Entry = (Box<str>, Value);

/// What the probes of one run have read.
#[derive(Default)]
pub(crate) struct Followed {
    /// By probe and container.
    logs: Mutex<HashMap<String, Log>>,
    /// The selections of pods that have matched one.
    matched: Mutex<HashSet<String>>,
}

struct Log {
    /// The stamp of its first line. Another one there means that it has been rotated.
    first: Box<str>,
    stream: Option<(watch::Receiver<Vec<Entry>>, AbortOnDropHandle<()>)>,
}

impl Logs {
    /// Turns a line with its stamp into an entry.
    fn reader(&self) -> impl Fn(&str) -> Entry + use<> {
        let (wanted, json) = (self.matching.as_ref().map(Pattern::finder), self.json);
        move |line| {
            let (stamp, text) = line.split_once(' ').unwrap_or((line, ""));
            let is_wanted = wanted.as_ref().is_none_or(|wanted| wanted(text));
            (
                stamp.into(),
                if !is_wanted {
                    Value::Null
                } else if json {
                    as_json(text)
                } else {
                    text.into()
                },
            )
        }
    }

    /// Whether any sample so far has had a pod to read.
    pub(super) fn has_matched(&self, context: &Context) -> bool {
        context.logs.matched.lock().expect("no holder panics").contains(&format!("{:?}", self.pods))
    }

    pub(super) async fn read(&self, context: &Context) -> Result<Value> {
        let (mut lines, read) = (Vec::new(), self.reader());
        for pod in self.pods.list(context).await? {
            context.logs.matched.lock().expect("no holder panics").insert(format!("{:?}", self.pods));
            let container = self.pods.container_in(&pod);
            let path =
                format!("{}/log?container={container}&previous={}&timestamps=true", pod_path(&pod), self.previous);
            let log = match context.api.text(http::Method::GET, &path, None).await {
                // A container that has not started, or has no earlier run, has printed nothing.
                Err(ApiError::Refused { code: 400, message }) if !message.contains("is not valid") => continue,
                other => other?,
            };
            let entries: Vec<_> = log.lines().map(&read).collect();
            let first = entries.first().map(|(stamp, _)| &**stamp);
            if let Some(mut stream) = self.rotated(context, &pod, &path, first, log.len()).await? {
                let is_first = |(stamp, _): &Entry| Some(&**stamp) == first;
                let streamed = stream.wait_for(|streamed| first.is_none() || streamed.iter().any(is_first)).await;
                let streamed = streamed.map_err(|_| lost(&pod))?;
                lines.extend(streamed.iter().take_while(|entry| !is_first(entry)).map(|(_, value)| value.clone()));
            }
            lines.extend(entries.into_iter().map(|(_, value)| value));
            lines.retain(|line| !line.is_null());
        }
        Ok(lines.into())
    }

    /// The stream that has a log's earlier lines, if it no longer begins with them. `first` is its first stamp now.
    async fn rotated(
        &self,
        context: &Context,
        pod: &Value,
        path: &str,
        first: Option<&str>,
        size: usize,
    ) -> Result<Option<watch::Receiver<Vec<Entry>>>> {
        let run = |pod: &Value| {
            let status = container_statuses(pod).find(|status| status["name"] == self.pods.container_in(pod));
            status.map(|status| format!("{self:?} {} {}", text_at(status, "/containerID"), status["restartCount"]))
        };
        let Some(key) = run(pod) else { return Ok(None) };
        let stream = {
            let mut logs = context.logs.logs.lock().expect("no holder panics");
            let is_few =
                logs.values().flat_map(|log| &log.stream).filter(|(_, task)| !task.is_finished()).count() < FEW;
            if let Some(first) = first {
                logs.entry(key.clone()).or_insert_with(|| Log { first: first.into(), stream: None });
            }
            let Some(log) = logs.get_mut(&key) else { return Ok(None) };
            if first == Some(&log.first) {
                let is_running = !self.previous && pod["status"]["phase"] == "Running";
                if is_running
                    && (is_few || size > LONG)
                    && log.stream.as_ref().is_none_or(|(_, task)| task.is_finished())
                {
                    log.stream = Some(self.follow(&context.api, path));
                }
                return Ok(None);
            }
            let begins_there = |stream: &watch::Receiver<Vec<Entry>>| {
                stream.borrow().first().is_some_and(|(stamp, _)| *stamp == log.first)
            };
            log.stream.as_ref().map(|(stream, _)| stream.clone()).filter(begins_there)
        };
        // The log of a container that has just been restarted begins afresh too.
        match run(&context.api.get(&pod_path(pod)).await?) == Some(key) {
            true => stream.map(Some).ok_or_else(|| lost(pod)),
            false => Ok(None),
        }
    }

    fn follow(&self, api: &Api, path: &str) -> (watch::Receiver<Vec<Entry>>, AbortOnDropHandle<()>) {
        let ((entries, receiver), client, read) = (watch::channel(Vec::new()), api.client().clone(), self.reader());
        let request = http::Request::get(format!("{path}&follow=true")).body(Vec::new());
        let follow = async move {
            let Ok(request) = request else { return };
            let Ok(stream) = client.request_stream(request).await else { return };
            let mut lines = std::pin::pin!(stream.lines());
            while let Some(Ok(line)) = lines.next().await {
                entries.send_modify(|entries| entries.push(read(&line)));
            }
        };
        (receiver, AbortOnDropHandle::new(tokio::spawn(follow)))
    }
}

fn lost(pod: &Value) -> Error {
    Error::setup(format!("the kubelet rotated the log of {}, and some of its lines could not be had", title(pod)))
}
