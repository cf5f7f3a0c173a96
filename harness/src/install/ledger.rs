//! The objects that a run has made. Those that were there before are never entered.

use crate::{
    Context, Error, Result,
    api::{Api, JSON, MERGE_PATCH, items},
    wait::{self, ensure},
};
use http::Method;
use serde_json::{Value, json};
use std::{
    io::Write,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    time::Duration,
};

/// API paths, oldest first. They are also written to a file, so that another process can tidy up after a killed one.
#[derive(Clone)]
pub(crate) struct Ledger {
    paths: Arc<Mutex<Vec<String>>>,
    file: PathBuf,
}

impl Ledger {
    /// The ledger that is kept in `file`, with whatever that already lists.
    pub(crate) fn at(file: &Path) -> Self {
        let paths = std::fs::read_to_string(file).unwrap_or_default().lines().map(Into::into).collect();
        Self { paths: Arc::new(Mutex::new(paths)), file: file.into() }
    }

    pub(super) fn has(&self, path: &String) -> bool {
        self.paths.lock().expect("no holder panics").contains(path)
    }

    pub(crate) fn add_object(&self, path: String) {
        let mut paths = self.paths.lock().expect("no holder panics");
        if !paths.contains(&path) {
            let file = std::fs::File::options().create(true).append(true).open(&self.file);
            let _ = file.and_then(|mut file| file.write_all(format!("{path}\n").as_bytes()));
            paths.push(path);
        }
    }

    /// Enters what Helm is about to make. Its hooks are not run on removal, since one that hangs would leave it all.
    pub(super) async fn add_release(
        &self,
        context: &Context,
        namespace: &str,
        release: &str,
        objects: &[Value],
    ) -> Result<()> {
        let (api, records) = (context.api.in_namespace(namespace), format!("/api/v1/namespaces/{namespace}/secrets"));
        let selector = format!("{records}?labelSelector=owner%3Dhelm,name%3D{release}");
        if !items(&api.get(&selector).await?["items"]).is_empty() {
            return Err(Error::setup(format!(
                "the Helm release {namespace}/{release} exists, and kwitness did not make it"
            )));
        }
        self.add_object(selector);
        for object in objects {
            if let Ok((_, path)) = api.paths(object).await
                && api.get(&path).await.is_err_and(|error| error.is_absent())
            {
                self.add_object(path);
            }
        }
        Ok(())
    }

    /// Removes everything, newest first, with any finalizers that hold it. With a `limit`, it waits until all is gone.
    pub(crate) async fn remove_all(&self, api: &Api, limit: Option<Duration>) -> Result<()> {
        let mut paths = self.paths.lock().expect("no holder panics").clone();
        // A webhook whose pods go first could refuse the rest.
        paths.sort_by_key(|path| path.contains("webhookconfigurations/"));
        let sweep = async || {
            let mut left = None;
            for path in paths.iter().rev() {
                left = remove(api, path).await.err().map(|error| error.during(path)).or(left);
            }
            left.map_or(Ok(()), Err)
        };
        match limit {
            Some(limit) => wait::until(limit, "what the run made to go", sweep).await?,
            None => drop(sweep().await),
        }
        let _ = std::fs::remove_file(&self.file);
        Ok(())
    }
}

/// Succeeds only if there was nothing to remove.
async fn remove(api: &Api, path: &str) -> Result<()> {
    let at_once = json!({"gracePeriodSeconds": 0, "propagationPolicy": "Background"});
    let left = match api.send(Method::DELETE, path, Some((JSON, &at_once))).await {
        Err(error) if error.is_absent() => return Ok(()),
        other => other?,
    };
    if path.contains('?') {
        return ensure(items(&left["items"]).is_empty(), "it was there");
    }
    let stripped = json!({"metadata": {"finalizers": null}});
    let strip = async |path: &str| api.send(Method::PATCH, path, Some((MERGE_PATCH, &stripped))).await;
    match left["kind"].as_str() {
        // Its finalizer removes its objects, which may be held by those of a controller that is gone.
        Some("CustomResourceDefinition") => {
            let version = items(&left["spec"]["versions"]).iter().find(|version| version["served"] == true);
            let parts =
                [&left["spec"]["group"], &version.unwrap_or(&Value::Null)["name"], &left["spec"]["names"]["kind"]];
            let [group, version, kind] = parts.map(|part| part.as_str().unwrap_or_default());
            let resource = api.resource(&format!("{group}/{version}"), kind).await?;
            for object in api.metadata(&resource.path("*")).await?.0 {
                let [namespace, name] =
                    ["namespace", "name"].map(|key| object["metadata"][key].as_str().unwrap_or_default());
                let _ = strip(&resource.path_of(namespace, name)).await;
            }
        }
        Some("Namespace") => drop(api.send(Method::DELETE, &format!("{path}/pods"), Some((JSON, &at_once))).await),
        _ if items(&left["metadata"]["finalizers"]).is_empty() => {}
        // An object cannot be changed while its namespace is missing. That namespace is in the ledger too.
        _ if strip(path).await.is_err_and(|error| error.to_string().contains("namespaces \"")) => {
            let metadata = json!({"name": left["metadata"]["namespace"]});
            api.create(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}), false).await?;
            strip(path).await?;
        }
        _ => {}
    }
    Err(Error::setup("it is still there"))
}
