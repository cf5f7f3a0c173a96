//! The Kubernetes API as plain JSON. Every request has a deadline and none is repeated, so faults stay visible.

use crate::{
    Error, Result,
    error::{Doing, causes},
    scenario::Selection,
};
use futures::{StreamExt, stream};
use http::Method;
use serde_json::{Value, json};
use std::{
    collections::HashMap,
    fmt,
    sync::{Arc, Mutex},
    time::Duration,
};

/// Why a request gave no object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ApiError {
    /// The API server answered with this HTTP status.
    Refused { code: u16, message: String },
    /// The cluster does not serve this `apiVersion` and `kind` at present.
    NoSuchKind(String),
    /// There was no answer, so a write may or may not have been made.
    Unanswered(String),
}

impl ApiError {
    /// Whether the object, or its whole kind, does not exist.
    pub(crate) fn is_absent(&self) -> bool {
        matches!(self, Self::Refused { code: 404, .. } | Self::NoSuchKind(_))
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Refused { code, message } => write!(f, "the API server answered {code}: {message}"),
            Self::NoSuchKind(kind) => write!(f, "the cluster does not serve {kind}"),
            Self::Unanswered(cause) => write!(f, "the API server did not answer: {cause}"),
        }
    }
}

impl std::error::Error for ApiError {}

impl From<kube::Error> for ApiError {
    fn from(error: kube::Error) -> Self {
        match error {
            kube::Error::Api(status) => Self::Refused { code: status.code, message: status.message.clone() },
            other => Self::Unanswered(causes(&other)),
        }
    }
}

impl From<ApiError> for Error {
    fn from(error: ApiError) -> Self {
        Self::setup(error)
    }
}

pub(crate) type ApiResult<T> = Result<T, ApiError>;

/// A kind as the cluster serves it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Resource {
    pub api_version: String,
    pub kind: String,
    pub plural: String,
    pub namespaced: bool,
}

impl Resource {
    fn described(api_version: &str, entry: &Value) -> Self {
        let (kind, plural) = (text_at(entry, "/kind").into(), text_at(entry, "/name").into());
        Self { api_version: api_version.into(), kind, plural, namespaced: entry["namespaced"] == true }
    }

    /// The path of the collection. `namespace` is ignored for a cluster-scoped kind; `*` means all namespaces.
    pub(crate) fn path(&self, namespace: &str) -> String {
        let root = root(&self.api_version);
        if self.namespaced && namespace != "*" {
            format!("{root}/namespaces/{}/{}", segment(namespace), self.plural)
        } else {
            format!("{root}/{}", self.plural)
        }
    }

    /// The path of one object.
    pub(crate) fn path_of(&self, namespace: &str, name: &str) -> String {
        format!("{}/{}", self.path(namespace), segment(name))
    }
}

fn root(api_version: &str) -> String {
    let parts: Vec<_> = api_version.split('/').map(segment).collect();
    format!("/{}/{}", if parts.len() == 1 { "api" } else { "apis" }, parts.join("/"))
}

fn segment(text: &str) -> String {
    url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>().replace('+', "%20")
}

/// The query string that narrows a list or a watch to `selection`.
pub(crate) fn query(selection: &Selection) -> String {
    let by_name = selection.name.iter().map(|name| format!("metadata.name={name}"));
    let fields: Vec<_> = by_name.chain(selection.fields.clone()).collect();
    let mut query = url::form_urlencoded::Serializer::new(String::new());
    query.append_pair("fieldSelector", &fields.join(","));
    query.append_pair("labelSelector", selection.selector.as_deref().unwrap_or_default());
    query.finish()
}

/// Media types of request bodies.
pub(crate) const JSON: &str = "application/json";
pub(crate) const MERGE_PATCH: &str = "application/merge-patch+json";
pub(crate) const APPLY_PATCH: &str = "application/apply-patch+yaml";

/// A client with a default namespace. Clones share what has been discovered.
#[derive(Clone)]
pub(crate) struct Api {
    client: kube::Client,
    namespace: String,
    deadline: Duration,
    kinds: Arc<Mutex<HashMap<(String, String), Resource>>>,
}

/// The answers to many requests, in order. All at once would each open a connection, which costs more than a request.
pub(crate) fn few_at_once<F: Future>(requests: impl Iterator<Item = F>) -> impl Future<Output = Vec<F::Output>> {
    stream::iter(Vec::from_iter(requests)).buffered(4).collect()
}

impl Api {
    pub(crate) fn new(mut config: kube::Config, deadline: Duration) -> Result<Self> {
        crate::tls::prepare();
        config.default_retry = false;
        let client = crate::client::connect(config).doing("make a Kubernetes client")?;
        Ok(Self { client, namespace: "default".into(), deadline, kinds: Arc::default() })
    }

    /// The same client, with `namespace` as the default for namespaced objects.
    pub(crate) fn in_namespace(&self, namespace: &str) -> Self {
        Self { namespace: namespace.into(), ..self.clone() }
    }

    pub(crate) fn namespace(&self) -> &str {
        &self.namespace
    }

    pub(crate) fn client(&self) -> &kube::Client {
        &self.client
    }

    /// Sends one request and gives the text of the answer. `body` is a media type and a document.
    pub(crate) async fn text(&self, method: Method, path: &str, body: Option<(&str, &Value)>) -> ApiResult<String> {
        let request = http::Request::builder().method(method).uri(path);
        let request = match body {
            Some((media, body)) => request.header("content-type", media).body(body.to_string().into_bytes()),
            None => request.body(Vec::new()),
        };
        self.exchange(request).await
    }

    async fn exchange(&self, request: http::Result<http::Request<Vec<u8>>>) -> ApiResult<String> {
        let request = request.map_err(|error| ApiError::Unanswered(error.to_string()))?;
        match crate::wait::timeout(self.deadline, self.client.request_text(request)).await {
            Some(answer) => Ok(answer?),
            None => Err(ApiError::Unanswered(format!("nothing came within {} s", self.deadline.as_secs()))),
        }
    }

    /// Sends one request and gives the JSON answer.
    pub(crate) async fn send(&self, method: Method, path: &str, body: Option<(&str, &Value)>) -> ApiResult<Value> {
        parse(&self.text(method, path, body).await?)
    }

    /// Sends one request and gives whether it was accepted, with the warnings that came either way.
    pub(crate) async fn send_for_warnings(
        &self,
        method: Method,
        path: &str,
        body: (&str, &Value),
    ) -> (ApiResult<()>, Vec<String>) {
        let mut warnings = Vec::new();
        let answer = async {
            let request = http::Request::builder().method(method).uri(path).header("content-type", body.0);
            let request = request.body(body.1.to_string().into_bytes().into());
            let response = self.client.send(request.map_err(|error| ApiError::Unanswered(error.to_string()))?).await?;
            for header in response.headers().get_all("warning") {
                let text = String::from_utf8_lossy(header.as_bytes()).trim_start_matches("299 - ").to_owned();
                warnings.push(serde_json::from_str(&text).unwrap_or(text));
            }
            let (code, bytes) = (response.status(), response.into_body().collect_bytes().await?);
            let refusal = || {
                let status: Value = serde_json::from_slice(&bytes).unwrap_or_default();
                let message =
                    status["message"].as_str().map_or_else(|| String::from_utf8_lossy(&bytes).into(), Into::into);
                ApiError::Refused { code: code.as_u16(), message }
            };
            if code.is_success() { Ok(()) } else { Err(refusal()) }
        };
        (answer.await, warnings)
    }

    /// The objects of the collection at `path`, with nothing but their metadata, and the list's resource version.
    pub(crate) async fn metadata(&self, path: &str) -> ApiResult<(Vec<Value>, String)> {
        let only = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
        let answer = self.exchange(http::Request::get(path).header("accept", only).body(Vec::new())).await?;
        Ok(unpacked(parse(&answer)?))
    }

    /// Every kind that can be listed and deleted, once each. A group that does not answer is left out.
    pub(crate) async fn deletable(&self) -> ApiResult<Vec<Resource>> {
        let groups = self.get("/apis").await?;
        let versions = items(&groups["groups"]).iter().flat_map(|group| items(&group["versions"]));
        let versions: Vec<_> = ["v1"].into_iter().chain(versions.map(|one| text_at(one, "/groupVersion"))).collect();
        let served = few_at_once(versions.iter().map(async |version| self.get(&root(version)).await)).await;
        let (mut resources, mut met) = (Vec::new(), std::collections::HashSet::new());
        for (version, served) in versions.into_iter().zip(served) {
            let served = match served {
                Err(ApiError::Refused { code: 404 | 503, .. }) => continue,
                other => other?,
            };
            let can = |one: &Value, verb: &str| items(&one["verbs"]).iter().any(|offered| offered == verb);
            for one in items(&served["resources"]).iter().filter(|one| can(one, "list") && can(one, "delete")) {
                let resource = Resource::described(version, one);
                if met.insert((version.rsplit_once('/').map(|(group, _)| group), resource.plural.clone())) {
                    resources.push(resource);
                }
            }
        }
        Ok(resources)
    }

    pub(crate) async fn get(&self, path: &str) -> ApiResult<Value> {
        self.send(Method::GET, path, None).await
    }

    /// Finds out how the cluster serves a kind. Only kinds that were found are remembered.
    pub(crate) async fn resource(&self, api_version: &str, kind: &str) -> ApiResult<Resource> {
        let key = (api_version.to_owned(), kind.to_owned());
        if let Some(known) = self.kinds.lock().expect("no holder panics").get(&key) {
            return Ok(known.clone());
        }
        let served = match self.get(&root(api_version)).await {
            Err(error) if error.is_absent() => Value::Null,
            other => other?,
        };
        let found =
            items(&served["resources"]).iter().find(|one| one["kind"] == kind && !text_at(one, "/name").contains('/'));
        let found = found.ok_or_else(|| ApiError::NoSuchKind(format!("{kind} in {api_version}")))?;
        let resource = Resource::described(api_version, found);
        self.kinds.lock().expect("no holder panics").insert(key, resource.clone());
        Ok(resource)
    }

    /// The path of the collection that `selection` draws from.
    pub(crate) async fn collection(&self, selection: &Selection) -> ApiResult<String> {
        let resource = self.resource(&selection.api_version, &selection.kind).await?;
        Ok(resource.path(selection.namespace.as_deref().unwrap_or(&self.namespace)))
    }

    /// The selected objects, each with its `apiVersion` and `kind`, and the resource version of the list.
    pub(crate) async fn list_at(&self, selection: &Selection) -> ApiResult<(Vec<Value>, String)> {
        self.list_with(selection, "").await
    }

    /// As [`Self::list_at`], with more of a query string.
    pub(crate) async fn list_with(&self, selection: &Selection, more: &str) -> ApiResult<(Vec<Value>, String)> {
        let path = format!("{}?{}&{more}", self.collection(selection).await?, query(selection));
        let (mut objects, version) = unpacked(self.get(&path).await?);
        for object in &mut objects {
            object["apiVersion"] = json!(selection.api_version);
            object["kind"] = json!(selection.kind);
        }
        Ok((objects, version))
    }

    pub(crate) async fn list(&self, selection: &Selection) -> ApiResult<Vec<Value>> {
        Ok(self.list_at(selection).await?.0)
    }

    /// The paths of the collection that `object` belongs in, and of the object itself.
    pub(crate) async fn paths(&self, object: &Value) -> ApiResult<(String, String)> {
        let resource = self.resource(text_at(object, "/apiVersion"), text_at(object, "/kind")).await?;
        let namespace = object["metadata"]["namespace"].as_str().unwrap_or(&self.namespace);
        Ok((resource.path(namespace), resource.path_of(namespace, text_at(object, "/metadata/name"))))
    }

    /// Creates `object`, or with `dry_run` only asks whether it could be.
    pub(crate) async fn create(&self, object: &Value, dry_run: bool) -> ApiResult<Value> {
        let path = format!("{}?{}", self.paths(object).await?.0, write_options(dry_run));
        self.send(Method::POST, &path, Some((JSON, object))).await
    }

    /// Server-side apply. An object with only a `generateName` is created.
    pub(crate) async fn apply(&self, object: &Value, dry_run: bool) -> ApiResult<Value> {
        if object["metadata"]["name"].is_null() {
            return self.create(object, dry_run).await;
        }
        let path = format!("{}?force=true&{}", self.paths(object).await?.1, write_options(dry_run));
        self.send(Method::PATCH, &path, Some((APPLY_PATCH, object))).await
    }
}

/// The query string that every write carries.
pub(crate) fn write_options(dry_run: bool) -> &'static str {
    if dry_run {
        "fieldManager=kwitness&fieldValidation=Strict&dryRun=All"
    } else {
        "fieldManager=kwitness&fieldValidation=Strict"
    }
}

/// The string at a JSON pointer, or an empty one.
pub(crate) fn text_at<'a>(value: &'a Value, pointer: &str) -> &'a str {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

/// The elements of a JSON array, or none.
pub(crate) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// An object as people name it: `Pod web/nginx`.
pub(crate) fn title(object: &Value) -> String {
    let name = object["metadata"]["name"].as_str().unwrap_or(text_at(object, "/metadata/generateName"));
    match object["metadata"]["namespace"].as_str() {
        Some(namespace) => format!("{} {namespace}/{name}", text_at(object, "/kind")),
        None => format!("{} {name}", text_at(object, "/kind")),
    }
}

/// Whether `object` has a condition of this type with this status.
pub(crate) fn condition_is(object: &Value, kind: &str, status: &str) -> bool {
    items(&object["status"]["conditions"]).iter().any(|one| one["type"] == kind && one["status"] == status)
}

/// The items of a list, and its resource version.
fn unpacked(mut list: Value) -> (Vec<Value>, String) {
    let objects = if let Value::Array(objects) = list["items"].take() { objects } else { Vec::new() };
    (objects, text_at(&list, "/metadata/resourceVersion").into())
}

fn parse(answer: &str) -> ApiResult<Value> {
    serde_json::from_str(answer).map_err(|error| ApiError::Unanswered(format!("the answer is not JSON: {error}")))
}

/// The API path of a pod that was read from the cluster.
pub(crate) fn pod_path(pod: &Value) -> String {
    format!("/api/v1/namespaces/{}/pods/{}", text_at(pod, "/metadata/namespace"), text_at(pod, "/metadata/name"))
}

/// The statuses of a pod's containers, those of its init containers first.
pub(crate) fn container_statuses(pod: &Value) -> impl Iterator<Item = &Value> {
    ["initContainerStatuses", "containerStatuses"].into_iter().flat_map(|list| items(&pod["status"][list]))
}

/// The [`title`] of each object, with commas between.
pub(crate) fn titles(objects: &[Value]) -> String {
    objects.iter().map(title).collect::<Vec<_>>().join(", ")
}
