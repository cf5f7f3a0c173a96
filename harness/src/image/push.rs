//! Pushes the images of an archive to a registry, with no Docker.

use super::{Archive, ImageName, blob::Blob, contents};
use crate::{Error, Result, api::text_at, download, error::Doing, progress, text};
use reqwest::{Method, Response, StatusCode, header};
use serde_json::{Value, json};
use std::collections::HashMap;
use url::Url;

const LOGIN: &str = "KWITNESS_REGISTRY_LOGIN";
const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";

/// What a request carries.
#[derive(Clone, Copy)]
enum Body<'a> {
    Text(&'a str),
    Blob(&'a Blob),
}

/// A registry, or a folder in one.
pub(crate) struct Destination {
    client: reqwest::Client,
    /// Ends with a slash.
    base: Url,
    login: Option<(String, String)>,
    token: Option<String>,
}

impl Destination {
    /// `HOST[:PORT][/PATH]` as a user gives it. Only loopback is spoken to without TLS.
    pub(crate) fn named(name: &str) -> Result<Self> {
        let name = name.trim_end_matches('/');
        let (host, folder) = name.split_once('/').unwrap_or((name, ""));
        if !ImageName::parse(&format!("{name}/image")).is_ok_and(|parsed| parsed.registry == host) {
            return Err(Error::input(format!("`{}` is not a registry", text::clipped(name, 200)))
                .hint("write one such as registry.example.com/team or localhost:5000"));
        }
        let is_local = matches!(host.split(':').next(), Some("localhost" | "127.0.0.1"));
        let host = if host == "docker.io" { "registry-1.docker.io" } else { host };
        let base = format!("{}://{host}/v2/{folder}", if is_local { "http" } else { "https" });
        let client = if is_local { download::direct_client()? } else { download::client()? };
        let login = std::env::var(LOGIN).unwrap_or_default();
        let login = login.split_once(':').map(|(user, password)| (user.into(), password.into()));
        Ok(Self { login, ..Self::at(client, &base)? })
    }

    /// A registry that kwitness started, at `HOST:PORT`.
    pub(crate) fn local(address: &str) -> Result<Self> {
        Self::at(download::direct_client()?, &format!("http://{address}/v2"))
    }

    fn at(client: reqwest::Client, base: &str) -> Result<Self> {
        let base = Url::parse(&format!("{}/", base.trim_end_matches('/'))).doing("read the registry's address")?;
        Ok(Self { client, base, login: None, token: None })
    }

    fn url(&self, path: &str) -> Result<Url> {
        self.base.join(path).doing("read the registry's address")
    }

    /// Sends a request, and once more with a new token if the registry asks for one.
    async fn send(&mut self, method: Method, url: Url, kind: &str, body: Body<'_>) -> Result<Response> {
        let attempt = |this: &Self| -> Result<_> {
            let (length, body) = match body {
                Body::Text(text) => (text.len() as u64, text.to_owned().into()),
                Body::Blob(blob) => (blob.length, blob.body().doing("read the archive")?),
            };
            let request = this.client.request(method.clone(), url.clone()).header(header::ACCEPT, MANIFEST);
            let request = request.header(header::CONTENT_TYPE, kind).header(header::CONTENT_LENGTH, length).body(body);
            Ok(match (&this.token, &this.login) {
                _ if url.origin() != this.base.origin() => request.send(),
                (Some(token), _) => request.bearer_auth(token).send(),
                (None, Some((user, password))) => request.basic_auth(user, Some(password)).send(),
                (None, None) => request.send(),
            })
        };
        let response = attempt(self)?.await.doing("reach the registry")?;
        let challenge = response.headers().get(header::WWW_AUTHENTICATE).and_then(|value| value.to_str().ok());
        match challenge.filter(|challenge| challenge.starts_with("Bearer")) {
            Some(challenge) if response.status() == StatusCode::UNAUTHORIZED => {
                self.token = Some(self.token_for(challenge).await?);
                attempt(self)?.await.doing("reach the registry")
            }
            _ => Ok(response),
        }
    }

    async fn token_for(&self, challenge: &str) -> Result<String> {
        let pair = regex::Regex::new(r#"(\w+)="([^"]*)""#).expect("the pattern is valid");
        let mut asked: HashMap<_, _> = pair.captures_iter(challenge).map(|found| found.extract().1.into()).collect();
        let realm: &str = asked.remove("realm").unwrap_or_default();
        let request = self.client.get(Url::parse_with_params(realm, asked).doing("read the registry's challenge")?);
        let request = self.login.iter().fold(request, |request, (user, secret)| request.basic_auth(user, Some(secret)));
        let response = accepted(request.send().await.doing("get a token")?).await?;
        let answer: Value = response.json().await.doing("read the token")?;
        Ok(answer["token"].as_str().unwrap_or(text_at(&answer, "/access_token")).into())
    }

    async fn has(&mut self, path: &str) -> Result<bool> {
        Ok(self.send(Method::HEAD, self.url(path)?, MANIFEST, Body::Text("")).await?.status().is_success())
    }

    /// Uploads a blob unless it is there, and gives its descriptor.
    async fn upload(&mut self, repository: &str, kind: &str, blob: &Blob) -> Result<Value> {
        const BYTES: &str = "application/octet-stream";
        let digest = blob.digest().doing("read the archive")?;
        if !self.has(&format!("{repository}/blobs/{digest}")).await? {
            let uploads = self.url(&format!("{repository}/blobs/uploads/"))?;
            let begun = accepted(self.send(Method::POST, uploads, BYTES, Body::Text("")).await?).await?;
            let place = begun.headers().get(header::LOCATION).and_then(|value| value.to_str().ok());
            let mut place = self.url(place.ok_or_else(|| Error::setup("the registry named no place to upload to"))?)?;
            place.query_pairs_mut().append_pair("digest", &digest);
            accepted(self.send(Method::PUT, place, BYTES, Body::Blob(blob)).await?).await?;
        }
        Ok(json!({"mediaType": kind, "digest": digest, "size": blob.length}))
    }
}

async fn accepted(response: Response) -> Result<Response> {
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    let said = text::clipped(response.text().await.unwrap_or_default().trim(), 400);
    let error = Error::setup(format!("the registry answered {status}: {said}"));
    Err(if matches!(status.as_u16(), 401 | 403) { error.hint(format!("set {LOGIN} to USER:PASSWORD")) } else { error })
}

fn layer_kind(bytes: &[u8]) -> &'static str {
    match bytes {
        [0x1f, 0x8b, ..] => "application/vnd.oci.image.layer.v1.tar+gzip",
        [0x28, 0xb5, 0x2f, 0xfd, ..] => "application/vnd.oci.image.layer.v1.tar+zstd",
        _ => "application/vnd.oci.image.layer.v1.tar",
    }
}

/// Pushes each image and gives its `NAME:TAG` within the destination. The tag comes from the image's id, so that no
/// tag of anybody else's is moved and no node takes a stale image for it.
pub(crate) async fn push(archive: &Archive, mut to: Destination) -> Result<Vec<String>> {
    let mut pushed = Vec::new();
    for image in &archive.images {
        let name = ImageName::split(&image.name);
        let (repository, tag) = (name.short(), format!("kwitness-{}", &image.id.trim_start_matches("sha256:")[..16]));
        let path = format!("{repository}/manifests/{tag}");
        let work = async {
            if to.has(&path).await? {
                return Ok(());
            }
            let _stage = progress::stage(format!("pushing {}", image.name));
            let blobs = contents::blobs(&archive.path, &image.id).map_err(Error::input)?;
            let (config, layer_blobs) = blobs.split_first().expect("an image has a configuration");
            let config = to.upload(repository, "application/vnd.oci.image.config.v1+json", config).await?;
            let mut layers = Vec::new();
            for layer in layer_blobs {
                let kind = layer_kind(&layer.magic().doing("read the archive")?);
                layers.push(to.upload(repository, kind, layer).await?);
            }
            let manifest = json!({"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": layers});
            let sent = to.send(Method::PUT, to.url(&path)?, MANIFEST, Body::Text(&manifest.to_string())).await?;
            accepted(sent).await.map(drop)
        };
        work.await.map_err(|error| error.during(format!("pushing {}", image.name)))?;
        pushed.push(format!("{repository}:{tag}"));
    }
    Ok(pushed)
}

#[cfg(test)]
mod tests {
    use super::{
        super::{append, sha256, store::Store},
        *,
    };
    use axum::{body::Bytes, http::Uri, response::IntoResponse};
    use std::sync::{Arc, Mutex};

    #[tokio::test]
    async fn each_blob_arrives_whole_under_its_digest() {
        let layer: Vec<u8> = [0x1f, 0x8b].into_iter().chain((0..=250).cycle().take(200_000)).collect();
        let manifest = json!([{"Config": "c", "RepoTags": ["a:1"], "Layers": ["l"]}]).to_string();
        let folder = tempfile::tempdir().unwrap();
        let mut tar = tar::Builder::new(std::fs::File::create(folder.path().join("a.tar")).unwrap());
        for (name, bytes) in [("c", &b"{}"[..]), ("l", &layer), ("manifest.json", manifest.as_bytes())] {
            append(&mut tar, name, 0o644, bytes).unwrap();
        }
        tar.finish().unwrap();
        let archive = Archive::read(&Store(folder.path().join("store")), &folder.path().join("a.tar")).unwrap();

        let received = Arc::new(Mutex::new(Vec::new()));
        let kept = received.clone();
        let answer = async move |method: Method, uri: Uri, body: Bytes| match method {
            Method::POST => (StatusCode::ACCEPTED, [("location", "/upload")]).into_response(),
            Method::PUT => {
                kept.lock().unwrap().push((uri.to_string(), body));
                StatusCode::CREATED.into_response()
            }
            _ => StatusCode::NOT_FOUND.into_response(),
        };
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let registry = Destination::local(&listener.local_addr().unwrap().to_string()).unwrap();
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
        push(&archive, registry).await.unwrap();

        let received = received.lock().unwrap();
        let upload = |bytes: &[u8]| (format!("/upload?digest=sha256%3A{}", sha256(bytes)), Bytes::from(bytes.to_vec()));
        assert!(received[..2] == [upload(b"{}"), upload(&layer)]);
        let pushed: Value = serde_json::from_slice(&received[2].1).unwrap();
        assert_eq!(pushed["layers"][0]["size"], layer.len());
        assert_eq!(pushed["layers"][0]["mediaType"], "application/vnd.oci.image.layer.v1.tar+gzip");
    }
}
