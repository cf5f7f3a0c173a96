//! Gets images into a cluster that has no route out.

use super::ImageName;
use crate::{Context, Result, error::Doing, image::Archive, progress};
use serde_json::Value;
use std::path::Path;

/// Whether `given` means an archive on disk rather than an image's name.
pub(crate) fn is_archive(given: &str) -> bool {
    Path::new(given).exists()
        || given.starts_with(['.', '/'])
        || [".tar", ".tgz", ".gz"].iter().any(|end| given.ends_with(end))
}

pub(super) async fn open(path: &str) -> Result<Archive> {
    let path = Path::new(path).to_owned();
    tokio::task::spawn_blocking(move || Archive::open(&path)).await.doing("read an image archive")?
}

fn full(name: &str) -> String {
    ImageName::parse(name).map_or_else(|_| name.into(), |name| name.to_string())
}

/// The name that pods must use for an image that this run has already loaded or pulled.
fn provided(context: &Context, name: &str) -> Option<String> {
    context.installed.state().images.get(&full(name)).cloned()
}

/// Loads archives and pulls names. Gives the name that pods must use for each image, in order.
pub(super) async fn provide(context: &Context, given: &[String]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for one in given {
        if is_archive(one) {
            let archive = open(one).await?;
            names.extend(
                archive.images.iter().map(|image| full(&image.name)).zip(context.cluster.load(&archive).await?),
            );
        } else if let Some(used) = provided(context, one) {
            names.push((full(one), used));
        } else {
            names.push((full(one), context.cluster.pull(one).await?));
        }
    }
    let mut state = context.installed.state();
    state
        .images
        .extend(names.iter().flat_map(|(given, used)| [(given.clone(), used.clone()), (full(used), used.clone())]));
    Ok(names.into_iter().map(|(_, used)| used).collect())
}

/// Calls `visit` on every container in `object`, at any depth.
fn each_container(object: &mut Value, visit: &mut impl FnMut(&mut Value)) {
    match object {
        Value::Array(items) => items.iter_mut().for_each(|item| each_container(item, visit)),
        Value::Object(fields) => {
            for (name, field) in fields {
                match (name.as_str(), field) {
                    ("containers" | "initContainers", Value::Array(containers)) => {
                        containers.iter_mut().filter(|one| one["image"].is_string()).for_each(&mut *visit);
                    }
                    (_, field) => each_container(field, visit),
                }
            }
        }
        _ => {}
    }
}

/// The images of `objects` that the cluster could get only through us.
fn lacking(context: &Context, objects: &[Value]) -> Vec<String> {
    let mut names = Vec::new();
    for mut object in objects.iter().filter(|_| !context.cluster.is_borrowed()).cloned() {
        use_loaded(context, &mut object);
        each_container(&mut object, &mut |container| names.extend(container["image"].as_str().map(String::from)));
    }
    let can_exist = |name: &str| ImageName::parse(name).is_ok_and(|name| !name.registry.ends_with(".invalid"));
    names.retain(|name| {
        can_exist(name) && *name != context.workload && !context.installed.state().images.contains_key(&full(name))
    });
    names.sort();
    names.dedup();
    names
}

/// Pulls the images of `objects` that have not been provided.
pub(super) async fn fetch(context: &Context, objects: &[Value]) -> Result<()> {
    provide(context, &lacking(context, objects)).await.map(drop)
}

/// As [`fetch`], for the objects of steps, which may name an image that is meant to be missing.
pub(crate) async fn fetch_quietly(context: &Context, objects: &[Value]) {
    for name in lacking(context, objects) {
        provide(context, &[name])
            .await
            .map(drop)
            .unwrap_or_else(|error| progress::note(format!("going on without an image: {error}")));
    }
}

/// Points the containers in `object` at the images that were provided for them.
pub(crate) fn use_loaded(context: &Context, object: &mut Value) {
    let state = context.installed.state();
    each_container(object, &mut |container| {
        let Ok(name) = ImageName::parse(container["image"].as_str().unwrap_or_default()) else { return };
        let Some(used) = state.replacements.get(name.short()).or(state.images.get(&name.to_string())) else { return };
        if full(used) != name.to_string() {
            container["image"] = used.as_str().into();
        }
        // `latest` is pulled every time unless the pod says otherwise.
        if container["imagePullPolicy"] == "Always"
            || container["imagePullPolicy"].is_null() && ImageName::split(used).tag == "latest"
        {
            container["imagePullPolicy"] = "IfNotPresent".into();
        }
    });
}
