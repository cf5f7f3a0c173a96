//! Takes each command from new to final. All that a later process needs is in the command's status:
//!
//! | Status | Meaning |
//! |---|---|
//! | none | Nothing was sent to the scanner. |
//! | `started` | A request may have been sent, so none is sent again. |
//! | `started`, `payload` | The scanner accepted the scan of this ID. |
//! | `completed` | Final. |

use super::{
    Defect,
    dispatch::{Scanner, confirm},
};
use crate::shared::{Client, Defects, Resource, Wake, name_of, now, server, text_at};
use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::{Engine, engine::general_purpose::STANDARD};
use serde_json::{Value, json};
use std::{collections::HashSet, sync::Arc, time::Duration};

const COMMANDS: Resource = Resource::new("kubescape.io/v1alpha1", "OperatorCommand", "operatorcommands");
const OURS: &str = "kubescape.io/app-name=operator";
const RETRY: Duration = Duration::from_millis(500);

struct Operator {
    client: Client,
    scanner: Scanner,
    defects: Defects<Defect>,
}

pub(super) async fn run(defects: Defects<Defect>) -> Result<()> {
    let operator = Arc::new(Operator { client: Client::new("operator")?, scanner: Scanner::new()?, defects });
    let (wake, readiness) = (Wake::default(), server::Readiness::default());
    let _watch = wake.on(&operator.client, &COMMANDS, operator.client.namespace());
    let control = async {
        let mut taken = HashSet::new();
        loop {
            wake.after(operator.take_new(&mut taken).await.inspect(|()| readiness.set(true))).await;
        }
    };
    tokio::select! {
        outcome = server::http(8000, readiness.routes()) => outcome,
        never = control => never,
    }
}

impl Operator {
    /// Starts a task for each unfinished command that has none. `taken` holds the UIDs of those that have had one.
    async fn take_new(self: &Arc<Self>, taken: &mut HashSet<String>) -> Result<()> {
        let commands = self.client.list_labelled(&COMMANDS, self.client.namespace(), OURS).await?;
        let uid = |command: &Value| text_at(command, "/metadata/uid").to_owned();
        taken.retain(|known| commands.iter().any(|command| uid(command) == *known));
        for command in commands {
            let is_resumed = command["status"]["started"] == true;
            if command["spec"]["commandType"] != "OperatorAPI"
                || command["status"]["completed"] == true
                || taken.contains(&uid(&command))
                || is_resumed && self.defects.has(Defect::NoRecovery)
            {
                continue;
            }
            let command =
                if is_resumed || self.defects.has(Defect::NoRecovery) { command } else { self.claim(&command).await? };
            taken.insert(uid(&command));
            let operator = self.clone();
            tokio::spawn(async move { operator.carry_out(&command, is_resumed).await });
        }
        Ok(())
    }

    /// Marks a command as started. The write names the version that was read, so only one process can win it.
    async fn claim(&self, command: &Value) -> Result<Value> {
        let patch = json!({
            "metadata": {"resourceVersion": command["metadata"]["resourceVersion"]},
            "status": {"started": true, "startedAt": now(), "executer": "operator", "completed": false},
        });
        self.client.patch(&format!("{}/status", COMMANDS.path_of(command)), &patch).await?.context("a command is gone")
    }

    async fn carry_out(&self, command: &Value, is_resumed: bool) {
        let accepted = if is_resumed { recorded_id(command).map(Some) } else { self.dispatch(command).await };
        let id = match accepted {
            Ok(Some(id)) => id,
            other => return self.write(command, ending(other.map(drop))).await,
        };
        let payload = STANDARD.encode(&id);
        let pending = json!({"payload": payload, "completed": false});
        self.write(command, if self.defects.has(Defect::EarlySuccess) { ending(Ok(())) } else { pending }).await;

        let outcome = match self.scanner.last_answer(&id).await {
            Ok(_) if self.defects.has(Defect::AnyAnswer) => Ok(()),
            answer => answer.and_then(|answer| confirm(&id, &answer)),
        };
        let mut status = ending(outcome);
        status["payload"] = payload.into();
        self.write(command, status).await;
    }

    /// Does what the command asks, and gives the ID of the scan if one began.
    async fn dispatch(&self, command: &Value) -> Result<Option<String>> {
        let body = STANDARD.decode(text_at(command, "/spec/body")).context("the body is not base64")?;
        let body: Value = serde_json::from_slice(&body).context("the body is not JSON")?;
        match text_at(&body, "/commandName") {
            "kubescapeScan" | "runKubescapeJob" => {
                let request = &body["args"]["scanV1"];
                ensure!(request.is_object(), "the command has no args.scanV1");
                self.scanner.start(request).await.context("starting the scan").map(Some)
            }
            name if self.defects.has(Defect::UnknownCommand) => {
                tracing::error!("there is no command `{name}`");
                Ok(None)
            }
            name => bail!("there is no command `{name}`"),
        }
    }

    /// Sets fields of the status unless it is final, and tries until the API server has taken the write.
    async fn write(&self, command: &Value, fields: Value) {
        let change = |status: &mut Value| {
            if status["completed"] == true && !self.defects.has(Defect::EarlySuccess) {
                return;
            }
            if status["started"] != true {
                *status = json!({"started": true, "startedAt": now(), "executer": "operator"});
            }
            for (name, value) in fields.as_object().into_iter().flatten() {
                status[name] = value.clone();
            }
        };
        while let Err(error) = self.client.update_status(&COMMANDS, command, change).await {
            tracing::warn!("{error:#}");
            if self.defects.has(Defect::NoRetry) {
                return;
            }
            tokio::time::sleep(RETRY).await;
        }
        tracing::info!("{}: {fields}", name_of(command));
    }
}

fn recorded_id(command: &Value) -> Result<String> {
    let id = STANDARD.decode(text_at(command, "/status/payload")).ok().and_then(|id| String::from_utf8(id).ok());
    id.filter(|id| !id.is_empty())
        .ok_or_else(|| anyhow!("the outcome is unknown: the operator was interrupted before it recorded a scan ID"))
}

/// The fields of a final status.
fn ending(outcome: Result<()>) -> Value {
    let mut status = json!({"completed": true, "completedAt": now()});
    if let Err(error) = outcome {
        status["error"] = json!({"message": format!("{error:#}")});
    }
    status
}
