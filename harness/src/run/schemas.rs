//! Fetches the OpenAPI schemas of the observed kinds, against which field names are checked.

use crate::{Context, Error, expr::Schemas, scenario::Compiled, wait};
use serde_json::Value;
use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
    time::{Duration, Instant},
};

#[derive(Default)]
pub(super) struct Fields {
    pub schemas: Schemas,
    settled: BTreeSet<String>,
}

impl Fields {
    /// Adds the schemas that can now be had. Gives an error for a kind that the cluster does not serve.
    pub(super) async fn fetch(&mut self, context: &Context, compiled: &Compiled) -> Option<Error> {
        let (mut unserved, mut documents) = (None, HashMap::<String, Arc<Value>>::new());
        for (name, selection) in
            compiled.observe.iter().filter(|(name, _)| !self.settled.contains(*name)).collect::<Vec<_>>()
        {
            if let Err(error) = context.api.resource(&selection.api_version, &selection.kind).await {
                let hint = "check its `apiVersion` and `kind`, and that its CRD is installed";
                unserved = unserved.or(Some(Error::from(error).during(format!("observe.{name}")).hint(hint)));
                continue;
            }
            self.settled.insert(name.clone());
            let root = if selection.api_version.contains('/') { "apis" } else { "api" };
            let path = match context.cluster.kubernetes().starts_with("1.23.") {
                true => "/openapi/v2".into(),
                false => format!("/openapi/v3/{root}/{}", selection.api_version),
            };
            // A new CRD's schema is published a moment after its kind is served. Some kinds never have one.
            let began = Instant::now();
            while !documents
                .get(&path)
                .is_some_and(|known| self.schemas.add(name, &selection.api_version, &selection.kind, known))
                && began.elapsed() < context.scaled(Duration::from_secs(3))
            {
                wait::pause(began).await;
                documents.extend(context.api.get(&path).await.ok().map(|document| (path.clone(), document.into())));
            }
        }
        unserved
    }
}
