//! Fetches the OpenAPI schemas of the observed and expected kinds, against which field names are checked.

use crate::{
    Context, Error,
    api::text_at,
    expr::{Flaw, Schemas},
    scenario::Compiled,
    wait::{self, Instant},
};
use serde_json::Value;
use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
    time::Duration,
};

#[derive(Default)]
pub(super) struct Fields {
    pub schemas: Schemas,
    /// The names in `schemas` that have been looked for while their kind was served.
    settled: BTreeSet<String>,
}

/// OpenAPI documents by their paths.
type Documents = HashMap<String, Arc<Value>>;

impl Fields {
    /// Adds the schemas that can now be had. Gives an error for a kind that the cluster does not serve.
    pub(super) async fn fetch(&mut self, context: &Context, compiled: &Compiled) -> Option<Error> {
        let (mut unserved, mut documents) = (None, Documents::new());
        for (name, selection) in &compiled.observe {
            if let Err(error) = self.add(context, name, [&selection.api_version, &selection.kind], &mut documents).await
            {
                let hint = "check its `apiVersion` and `kind`, and that its CRD is installed";
                unserved = unserved.or(Some(error.during(format!("observe.{name}")).hint(hint)));
            }
        }
        unserved
    }

    /// Gives the JSON pointers of a partial object's quantities, or else a key that its kind does not have.
    pub(super) async fn inspect(&mut self, context: &Context, partial: &Value) -> Result<Vec<String>, (String, Flaw)> {
        let kind = ["/apiVersion", "/kind"].map(|pointer| text_at(partial, pointer));
        let name = kind.join(" ");
        // A CRD may have gained the field since its schema was fetched.
        if self.schemas.inspect(&name, partial).is_err() {
            self.settled.remove(&name);
        }
        let _ = self.add(context, &name, kind, &mut Documents::new()).await;
        self.schemas.inspect(&name, partial)
    }

    async fn add(
        &mut self,
        context: &Context,
        name: &str,
        kind: [&str; 2],
        documents: &mut Documents,
    ) -> crate::Result<()> {
        let [api_version, kind] = kind;
        if self.settled.contains(name) {
            return Ok(());
        }
        context.api.resource(api_version, kind).await?;
        self.settled.insert(name.into());
        let root = if api_version.contains('/') { "apis" } else { "api" };
        let path = match context.cluster.kubernetes().starts_with("1.23.") {
            true => "/openapi/v2".into(),
            false => format!("/openapi/v3/{root}/{api_version}"),
        };
        // A new CRD's schema is published a moment after its kind is served. Some kinds never have one.
        let began = Instant::now();
        while !documents.get(&path).is_some_and(|known| self.schemas.add(name, api_version, kind, known))
            && began.elapsed() < context.scaled(Duration::from_secs(3))
        {
            wait::pause(began).await;
            documents.extend(context.api.get(&path).await.ok().map(|document| (path.clone(), document.into())));
        }
        Ok(())
    }
}
