//! The objects in a bucket of an installed S3 store. Requests are signed here, never with a product's URLs.

use super::{Forward, Pattern, Pods, as_json};
use crate::{Context, Error, Result, cluster::Neighbour, error::Doing};
use http::Method;
use rusty_s3::{Bucket, Credentials, S3Action, UrlStyle, actions::ListObjectsV2};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::{fmt, time::Duration};

pub(crate) const PORT: u16 = 9000;
/// MinIO's other health paths answer before it can take a write.
pub(crate) const HEALTH: &str = "/minio/health/cluster";
const LABEL: &str = "kwitness/s3";
const SIGNED_FOR: Duration = Duration::from_secs(600);

/// The labels of a store's pod.
pub(crate) fn labels(store: &str) -> Value {
    json!({LABEL: store})
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct S3 {
    /// The `name` that the store was installed by.
    store: String,
    /// The store's namespace. The default is the scenario's own.
    namespace: Option<String>,
    /// The bucket to list.
    bucket: String,
    /// Objects in whose key this pattern is found are downloaded, and also have `body` and `json`.
    download: Option<Pattern>,
}

impl S3 {
    pub(super) async fn read(&self, context: &Context) -> Result<Value> {
        let namespace = self.namespace.as_deref().unwrap_or(context.namespace());
        let session = Session::open(context, &self.store, namespace).await?;
        let (bucket, keys) = (session.bucket(&self.bucket)?, Some(&session.credentials));
        let is_wanted = self.download.as_ref().map(Pattern::finder);
        let (mut objects, mut next) = (Map::new(), None::<String>);
        loop {
            let mut list = bucket.list_objects_v2(keys);
            next.into_iter().for_each(|token| list.with_continuation_token(token));
            let page = send(Method::GET, list.sign(SIGNED_FOR)).await?;
            let page = ListObjectsV2::parse_response(&page).doing("read the list of objects")?;
            for listed in page.contents {
                let mut object = json!({"size": listed.size});
                if is_wanted.as_ref().is_some_and(|is_wanted| is_wanted(&listed.key)) {
                    let body = send(Method::GET, bucket.get_object(keys, &listed.key).sign(SIGNED_FOR)).await?;
                    object = json!({"size": listed.size, "json": as_json(&body), "body": body});
                }
                objects.insert(listed.key, object);
            }
            next = page.next_continuation_token;
            if next.is_none() {
                return Ok(objects.into());
            }
        }
    }
}

impl fmt::Display for S3 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the bucket {} of the store {}", self.bucket, self.store)
    }
}

/// An installed store. Its keys are kept here, so that nothing a product does in the cluster can change them.
#[derive(Clone)]
pub(crate) struct Store {
    pub name: String,
    pub namespace: String,
    pub credentials: Credentials,
    /// Its container, if it is not a pod.
    pub beside: Option<Neighbour>,
}

/// A way to one store, and its keys.
pub(crate) struct Session {
    address: String,
    credentials: Credentials,
}

impl Session {
    pub(crate) async fn open(context: &Context, store: &str, namespace: &str) -> Result<Self> {
        let found = context.installed.stores().into_iter().find(|one| one.name == store && one.namespace == namespace);
        let Store { credentials, beside, .. } =
            found.ok_or_else(|| Error::setup(format!("no store called {store} was installed in {namespace}")))?;
        let pods =
            Pods { selector: Some(format!("{LABEL}={store}")), namespace: Some(namespace.into()), ..Pods::default() };
        let address = match beside {
            Some(neighbour) => neighbour.address,
            None => Forward::shared(context, &pods, PORT).await?.address.to_string(),
        };
        Ok(Self { address, credentials })
    }

    /// Fails unless the store can take a write.
    pub(crate) async fn check_health(&self) -> Result<()> {
        send(Method::GET, format!("http://{}{HEALTH}", self.address).parse().doing("address the store")?)
            .await
            .map(drop)
    }

    fn bucket(&self, name: &str) -> Result<Bucket> {
        let endpoint = format!("http://{}", self.address).parse().doing("address the store")?;
        Bucket::new(endpoint, UrlStyle::Path, name.to_owned(), "us-east-1").doing(format!("address the bucket {name}"))
    }

    pub(crate) async fn make_bucket(&self, name: &str) -> Result<()> {
        let url = self.bucket(name)?.create_bucket(&self.credentials).sign(SIGNED_FOR);
        send(Method::PUT, url).await.map(drop).map_err(|error| error.during(format!("making the bucket {name}")))
    }
}

/// Errors hold no URL, since it is signed, and no request ID, which would make every failure look new.
async fn send(method: Method, url: url::Url) -> Result<String> {
    let response = Forward::client().request(method, url).header("content-length", 0).send().await;
    let response = response.map_err(reqwest::Error::without_url).doing("reach the store")?;
    let status = response.status();
    let body = response.text().await.map_err(reqwest::Error::without_url).doing("read the store's answer")?;
    if status.is_success() {
        return Ok(body);
    }
    let code = body.split_once("<Code>").and_then(|(_, rest)| rest.split_once('<')).map_or("", |(code, _)| code);
    Err(Error::setup(format!("the store answered {} {code}", status.as_u16())))
}
