//! The existing backend: somebody else's cluster, of which only what runs have made is ever removed.

mod context;

use super::{
    Backend, Cluster, Options, Record, Shape, Spec,
    driver::{Driver, Finding},
    folders, handle,
};
use crate::{
    Error, Result,
    api::{Api, text_at},
    error::Doing,
    image::{self, Archive, Destination},
    install::Ledger,
};
use async_trait::async_trait;
use kube::config::KubeConfigOptions;
use serde_json::json;
use std::{path::Path, time::Duration};

pub(super) struct Existing;

fn no_way_in() -> Error {
    Error::input("an existing cluster needs a way to get kwitness's images")
        .hint("name a registry that its nodes pull from with --registry, or pass --preloaded if they hold the images")
}

fn out_of_reach(what: &str) -> Error {
    Error::setup(format!("kwitness cannot {what} of an existing cluster")).hint("use --backend kind or sandbox")
}

#[async_trait]
impl Driver for Existing {
    /// The cluster is as it is, whatever shape a scenario would like.
    async fn spec(&self, options: &Options, _shape: &Shape) -> Result<Spec> {
        let file = context::chosen(options)?;
        match &options.registry {
            Some(registry) => drop(Destination::named(registry)?),
            None if options.preloaded => {}
            None => return Err(no_way_in()),
        }
        let settings = json!({"context": options.context, "server": context::server(&file)});
        Ok(Spec { settings, ..Spec::new(Backend::Existing, "-".into(), &Shape::default()) })
    }

    async fn start(&self, record: &Record, options: &Options, _program: &Path) -> Result<()> {
        let file = serde_json::to_vec_pretty(&context::chosen(options)?).doing("write the kubeconfig")?;
        folders::write_private(&record.kubeconfig(), file)
    }

    /// Removes what runs that were killed or kept have left.
    async fn stop(&self, record: &Record) -> Result<()> {
        let files = std::fs::read_dir(&record.folder).into_iter().flatten().flatten().map(|entry| entry.path());
        for ledger in files.filter(|path| path.extension().is_some_and(|ending| ending == "ledger")) {
            let api = Api::new(handle::config(record).await?, record.scaled(20))?;
            api.get("/version").await.map_err(|error| {
                Error::from(error)
                    .during(format!("tidying context {}", text_at(&record.spec.settings, "/context")))
                    .hint(format!("if that cluster is gone for good, remove {}", record.folder.display()))
            })?;
            Ledger::at(&ledger).remove_all(&api, Some(record.scaled(90))).await?;
        }
        Ok(())
    }

    fn is_borrowed(&self) -> bool {
        true
    }

    async fn load(&self, cluster: &Cluster, archive: &Archive) -> Result<Vec<String>> {
        let Some(registry) = &cluster.options.registry else {
            return Ok(archive.images.iter().map(|image| image.name.clone()).collect());
        };
        let pushed = image::push(archive, Destination::named(registry)?).await?;
        Ok(pushed.iter().map(|path| format!("{}/{path}", registry.trim_end_matches('/'))).collect())
    }

    /// Its nodes pull for themselves.
    async fn pull(&self, _cluster: &Cluster, reference: &str) -> Result<String> {
        Ok(reference.into())
    }

    async fn restart_api_server(&self, _cluster: &Cluster) -> Result<()> {
        Err(out_of_reach("restart the API server"))
    }

    async fn on_node(&self, _cluster: &Cluster, _node: &str, _command: &[&str], _input: &[u8]) -> Result<Vec<u8>> {
        Err(out_of_reach("run commands on the nodes"))
    }

    /// They are not kwitness's to read.
    async fn collect_logs(&self, _record: &Record, _folder: &Path) {}

    async fn examine(&self, options: &Options, program: &Path) -> Vec<Finding> {
        let version = async {
            let (file, current) = (context::chosen(options)?, KubeConfigOptions::default());
            let config = kube::Config::from_custom_kubeconfig(file, &current).await.doing("use the context")?;
            let server = config.cluster_url.to_string();
            let version = Api::new(config, Duration::from_secs(20))?.get("/version").await?;
            Ok(format!("{} at {server}", text_at(&version, "/gitVersion")))
        };
        let images = match &options.registry {
            Some(registry) => Destination::named(registry).map(|_| format!("will be pushed to {registry}")),
            None if options.preloaded => {
                image::packed(program).await.map(|own| format!("every node must hold {}", own.path.display()))
            }
            None => Err(no_way_in()),
        };
        vec![Finding::new("Kubernetes", version.await), Finding::new("images", images)]
    }
}
