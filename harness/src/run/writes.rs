//! The steps that write: `apply`, `patch` and `delete`.

use super::steps::StepError;
use crate::{
    Context, Error,
    api::{ApiError, ApiResult, JSON, MERGE_PATCH, title, write_options},
    install,
    probe::Pattern,
    scenario::{Action, Delete, Patch, Selection, Step},
};
use http::Method;
use serde_json::{Value, json};

/// Writes each object of the step. `before_apply` is awaited before one is applied.
pub(super) async fn write<F: Future<Output = ()>>(
    context: &Context,
    step: &Step,
    before_apply: impl Fn(Value) -> F,
) -> Result<(), StepError> {
    let is_wanted = step.refused.clone().map(Pattern).map(|pattern| pattern.finder());
    let is_unwanted = |error: &ApiError| !is_wanted.as_ref().is_some_and(|is_wanted| is_wanted(&error.to_string()));
    let objects = match &step.action {
        Action::Patch(Patch { target, .. }) | Action::Delete(Delete { target, .. }) => {
            targets(context, step, target).await?
        }
        Action::Apply(objects) => objects.clone(),
        _ => Vec::new(),
    };
    let (mut accepted, mut otherwise_refused) = (Vec::new(), None);
    for mut object in objects {
        if let Action::Apply(_) = step.action {
            install::use_loaded(context, &mut object);
        }
        let attempt = async || match &step.action {
            Action::Apply(_) => {
                context.api.paths(&object).await?;
                before_apply(object.clone()).await;
                install::apply_one(context, &object, step.dry_run).await
            }
            _ => change(context, step, &object).await,
        };
        match (install::patiently(context, &is_unwanted, attempt).await, &step.refused) {
            (Ok(()), _) => accepted.push(title(&object)),
            // It has gone since it was listed.
            (Err(error), None) if error.is_absent() && matches!(step.action, Action::Delete(_)) => {}
            (Err(error), None) => return Err(error.into()),
            (Err(error @ ApiError::Refused { .. }), Some(_)) if !is_unwanted(&error) => {}
            (Err(error), Some(pattern)) => {
                otherwise_refused
                    .get_or_insert(format!("{} was turned away, but not with `{pattern}`: {error}", title(&object)));
            }
        }
    }
    match (&step.refused, &accepted[..]) {
        (None, _) | (_, []) => otherwise_refused.map_or(Ok(()), |why| Err(Error::setup(why).into())),
        (Some(pattern), all) => {
            let verb = if all.len() == 1 { "was" } else { "were" };
            Err(StepError::Broken(format!("{} {verb} accepted, not refused with `{pattern}`", all.join(", ")), None))
        }
    }
}

/// The objects that a patch or a deletion is for. A step that has none was not taken, unless it may be empty.
async fn targets(context: &Context, step: &Step, target: &Selection) -> crate::Result<Vec<Value>> {
    let objects = install::patiently(context, |_| true, || context.api.list(target)).await?;
    match objects.is_empty() && (!step.may_be_empty || step.refused.is_some()) {
        true => Err(Error::setup(format!("there is no {target}"))
            .hint("check the name, the selector and the namespace; if it is right that there may be none, add `mayBeEmpty: true`")),
        false => Ok(objects),
    }
}

/// Patches or deletes one object.
async fn change(context: &Context, step: &Step, object: &Value) -> ApiResult<()> {
    let path = context.api.paths(object).await?.1;
    match &step.action {
        Action::Patch(Patch { subresource, patch, .. }) => {
            let subresource = subresource.as_ref().map(|name| format!("/{name}")).unwrap_or_default();
            let media = if patch.is_array() { "application/json-patch+json" } else { MERGE_PATCH };
            let path = format!("{path}{subresource}?{}", write_options(step.dry_run));
            context.api.send(Method::PATCH, &path, Some((media, patch))).await.map(drop)
        }
        Action::Delete(delete) => {
            let options = json!({
                "gracePeriodSeconds": delete.grace_period_seconds,
                "propagationPolicy": delete.propagation_policy.as_deref().unwrap_or("Background"),
                "dryRun": step.dry_run.then_some(["All"]),
            });
            context.api.send(Method::DELETE, &path, Some((JSON, &options))).await.map(drop)
        }
        _ => Ok(()),
    }
}
