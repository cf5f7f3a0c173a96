//! Putting a product on a cluster, and taking away what a run made.

mod helm;
mod images;
mod installed;
mod ledger;
mod plan;
mod product;
mod readiness;
mod s3;
mod set;
mod upstream;

pub use crate::image::ImageName;
pub use plan::{Chart, Install, values};
pub use product::{Defect, Product, Setup};
pub use s3::S3Store;
pub use upstream::Upstream;

pub(crate) use helm::release;
pub(crate) use images::{fetch_quietly, is_archive, use_loaded};
pub(crate) use installed::Installed;
pub(crate) use ledger::Ledger;
pub(crate) use readiness::{pods_of, ready};
pub(crate) use upstream::{UpstreamOptions, charts_of_version};

use crate::{
    Context, Error, Result,
    api::{ApiError, ApiResult, text_at, title},
    cluster, process, progress,
    scenario::Variables,
    wait,
};
use serde_json::{Value, json};
use std::time::Duration;

const READY_WITHIN: Duration = Duration::from_secs(180);

/// Installs `items` in order, and returns once their workloads are ready. `${...}` has been filled in.
pub(crate) async fn install(context: &Context, items: &[Install]) -> Result<()> {
    for item in items {
        let objects = match item {
            Install::Images(given) => {
                images::provide(context, given).await?;
                continue;
            }
            Install::S3(store) => {
                store.install(context, context.scaled(READY_WITHIN)).await?;
                continue;
            }
            Install::Chart(chart) => release(context, chart).await?.objects,
            Install::Manifests(objects) => manifests(context, objects.clone()).await?,
            Install::Kustomize(folder) => {
                let mut command = tokio::process::Command::new(cluster::tool("kubectl").await?);
                let built = process::output(command.arg("kustomize").arg(folder), Duration::from_secs(120)).await?;
                let name = format!("the output of kustomize for {}", folder.display());
                let objects = crate::manifests(&name, &String::from_utf8_lossy(&built))?;
                manifests(context, Variables::of_run(context.namespace(), &context.workload).fill(&objects)?).await?
            }
        };
        ready(context, &objects, context.scaled(READY_WITHIN)).await?;
    }
    Ok(())
}

async fn manifests(context: &Context, mut objects: Vec<Value>) -> Result<Vec<Value>> {
    let _stage = progress::stage(match &objects[..] {
        [only] => format!("applying {}", title(only)),
        _ => format!("applying {} objects", objects.len()),
    });
    objects.iter().for_each(crate::secret::learn);
    images::fetch(context, &objects).await?;
    objects.iter_mut().for_each(|object| use_loaded(context, object));
    context.installed.add(&objects, context.namespace());
    for object in &objects {
        apply(context, std::slice::from_ref(object)).await.map_err(|error| Error::from(error).during(title(object)))?;
    }
    Ok(objects)
}

/// Server-side applies `objects` in order, and enters the new ones in the ledger.
pub(crate) async fn apply(context: &Context, objects: &[Value]) -> ApiResult<()> {
    for object in objects {
        patiently(context, |_| true, || apply_one(context, object, false)).await?;
    }
    Ok(())
}

/// Makes a write again, up to a deadline, while it is turned away for a reason that passes by itself and that `is_unwanted`:
/// its kind is not served yet, as right after its CRD, or a webhook that has just started cannot be reached yet.
/// Nothing was written in either case.
pub(crate) async fn patiently<T, F: Future<Output = ApiResult<T>>>(
    context: &Context,
    is_unwanted: impl Fn(&ApiError) -> bool,
    write: impl Fn() -> F,
) -> ApiResult<T> {
    let began = wait::Instant::now();
    loop {
        let passes = |error: &ApiError| match error {
            ApiError::NoSuchKind(_) => true,
            ApiError::Refused { code: 404, message } => {
                message.contains("could not find the requested resource") || message.starts_with("404 page")
            }
            ApiError::Refused { message, .. } => message.contains("failed calling webhook"),
            ApiError::Unanswered(_) => false,
        };
        match write().await {
            Err(error)
                if passes(&error)
                    && is_unwanted(&error)
                    && began.elapsed() < context.scaled(Duration::from_secs(30)) =>
            {
                wait::pause(began).await;
            }
            other => return other,
        }
    }
}

/// One attempt at applying `object`.
pub(crate) async fn apply_one(context: &Context, object: &Value, dry_run: bool) -> ApiResult<()> {
    let path = context.api.paths(object).await?.1;
    if !dry_run && object["metadata"]["name"].is_string() && !context.ledger.has(&path) {
        // It is entered first, so that a run which is cut short between the two still removes it.
        let is_ours = path.contains(&format!("/namespaces/{}/", context.namespace()));
        if is_ours || context.api.get(&path).await.is_err_and(|error| error.is_absent()) {
            context.ledger.add_object(path);
        }
    }
    let applied = context.api.apply(object, dry_run).await?;
    if !dry_run && object["metadata"]["name"].is_null() {
        context.ledger.add_object(context.api.paths(&applied).await?.1);
    }
    Ok(())
}

/// Creates the context's namespace and waits until pods can be made in it. Gives the time of its creation.
pub(crate) async fn make_namespace(context: &Context) -> Result<jiff::Timestamp> {
    let metadata = json!({"name": context.namespace(), "labels": {"app.kubernetes.io/managed-by": "kwitness"}});
    apply(context, &[json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})]).await?;
    let path = format!("/api/v1/namespaces/{}", context.namespace());
    let has_account = async || Ok(context.api.get(&format!("{path}/serviceaccounts/default")).await?);
    wait::until(context.scaled(Duration::from_secs(60)), "the namespace's service account", has_account).await?;
    Ok(text_at(&context.api.get(&path).await?, "/metadata/creationTimestamp").parse().unwrap_or_default())
}
