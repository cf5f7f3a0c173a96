//! Objects in a namespace that no longer exists, as an administrator leaves them who forces a stuck deletion.

use super::Active;
use crate::{
    Context, Result,
    api::{JSON, title, titles},
    install,
    wait::{self, ensure},
};
use http::Method;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::{fmt, time::Duration};

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Orphan {
    /// A namespace to make and then remove. It must not exist. Healing makes it again.
    namespace: String,
    /// What to leave in it; one ConfigMap unless given. Each gets a finalizer.
    #[serde(default)]
    objects: Vec<Value>,
}

impl Orphan {
    fn objects(&self) -> Vec<Value> {
        let default = [json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "orphan"}})];
        let mut objects = if self.objects.is_empty() { default.to_vec() } else { self.objects.clone() };
        for metadata in objects.iter_mut().filter_map(|object| object.get_mut("metadata")?.as_object_mut()) {
            metadata.insert("namespace".into(), json!(self.namespace));
            metadata.insert("finalizers".into(), json!(["kwitness.invalid/orphan"]));
        }
        objects
    }

    pub(super) async fn inject(&self, context: Context, within: Duration) -> Result<Active> {
        let (api, objects) = (&context.api, self.objects());
        let home = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.namespace}});
        let path = api.paths(&home).await?.1;
        let is_missing =
            async || ensure(api.get(&path).await.is_err_and(|error| error.is_absent()), "the namespace exists");
        is_missing().await?;
        install::apply(&context, &[std::slice::from_ref(&home), &objects].concat()).await?;
        for object in &objects {
            api.send(Method::DELETE, &api.paths(object).await?.1, None).await?;
        }
        api.send(Method::DELETE, &path, None).await?;
        let force = async || {
            if let Ok(mut namespace) = api.get(&path).await {
                namespace["spec"] = json!({"finalizers": []});
                api.send(Method::PUT, &format!("{path}/finalize"), Some((JSON, &namespace))).await?;
            }
            is_missing().await
        };
        wait::until(within, "the namespace to go", force).await?;
        for object in &objects {
            api.get(&api.paths(object).await?.1)
                .await
                .map_err(|error| crate::Error::from(error).during(title(object)))?;
        }
        let proof = format!("the namespace gives 404, and {} can still be read", title(&objects[0]));
        Ok(Active::new(proof, async move { Ok(install::apply(&context, &[home]).await?) }))
    }
}

impl fmt::Display for Orphan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "orphan {}", titles(&self.objects()))
    }
}
