//! Asks the real API server, in dry runs, what admission does with an object and with its control.

use super::{Pattern, Probe};
use crate::{
    Context, Error, Result,
    api::{APPLY_PATCH, ApiError, JSON, write_options},
};
use http::Method;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Operation {
    #[default]
    Create,
    Update,
    Delete,
}

pub(super) async fn read(probe: &Probe, context: &Context) -> Result<Value> {
    let ask = async |object: &Option<Value>| ask(probe, object.as_ref().unwrap_or(&Value::Null), context).await;
    let ((outcome, message, warnings), (control, control_message, _)) =
        tokio::try_join!(ask(&probe.admission), ask(&probe.control))?;
    match (outcome, control) {
        _ if probe.detailed => {
            Ok(json!({"outcome": outcome, "message": message, "warnings": warnings, "control": control}))
        }
        ("allowed", _) | ("denied", "allowed") => Ok(outcome.into()),
        ("denied", _) => Err(Error::setup(format!("the control was not allowed either: {control_message}"))),
        _ => Err(Error::setup(format!("{outcome}: {message}"))),
    }
}

async fn ask(probe: &Probe, object: &Value, context: &Context) -> Result<(&'static str, String, Vec<String>)> {
    let (api, options) = (&context.api, write_options(true));
    let (collection, own) = api.paths(object).await?;
    let (answer, warnings) = match probe.operation.unwrap_or_default() {
        Operation::Create => {
            api.send_for_warnings(Method::POST, &format!("{collection}?{options}"), (JSON, object)).await
        }
        Operation::Update => {
            // An apply would create what is missing, and admission would see no update.
            api.get(&own).await?;
            api.send_for_warnings(Method::PATCH, &format!("{own}?force=true&{options}"), (APPLY_PATCH, object)).await
        }
        Operation::Delete => api.send_for_warnings(Method::DELETE, &own, (JSON, &json!({"dryRun": ["All"]}))).await,
    };
    match answer {
        Ok(()) => Ok(("allowed", String::new(), warnings)),
        Err(ApiError::Refused { message, .. }) => Ok((refusal(probe, &message), message, warnings)),
        Err(other) => Err(other.into()),
    }
}

/// The name of a webhook that cannot be reached may well match `deniedBy`, so that comes last.
fn refusal(probe: &Probe, message: &str) -> &'static str {
    let finds = |pattern: &Option<Pattern>| pattern.as_ref().is_some_and(|pattern| pattern.finder()(message));
    if finds(&probe.load_error) {
        "load-error"
    } else if message.contains("failed calling webhook") {
        "unreachable"
    } else if finds(&probe.denied_by) {
        "denied"
    } else {
        "refused"
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_policys_own_message_is_a_denial() {
        let probe = serde_json::from_value(json!({"deniedBy": "no-root", "loadError": "not loaded"})).unwrap();
        for (message, outcome) in [
            (r#"admission webhook "no-root" denied the request: runs as root"#, "denied"),
            (r#"admission webhook "no-root" denied the request: policy not loaded"#, "load-error"),
            (r#"Internal error occurred: failed calling webhook "no-root": connection refused"#, "unreachable"),
            ("exceeded quota", "refused"),
        ] {
            assert_eq!(refusal(&probe, message), outcome);
        }
    }
}
