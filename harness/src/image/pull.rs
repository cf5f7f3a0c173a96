//! Pulls a published image on the host, so that the cluster needs no route out.

use super::{Archive, ImageName, append, headers::LARGEST_MANIFEST, sha256, store::Store};
use crate::{
    Error, Result,
    api::{items, text_at},
    download,
    error::Doing,
};
use reqwest::{RequestBuilder, StatusCode, header};
use serde_json::{Value, json};
use std::{collections::HashMap, path::Path};

const MANIFESTS: &str = "application/vnd.oci.image.index.v1+json, application/vnd.oci.image.manifest.v1+json, \
                         application/vnd.docker.distribution.manifest.list.v2+json, \
                         application/vnd.docker.distribution.manifest.v2+json";

/// An archive of the image that `reference` names now, for this machine's architecture. The pull is anonymous.
pub(crate) async fn pull(reference: &str) -> Result<Archive> {
    let hint = "check the name and the network, or pass an archive from `docker save` with --image";
    let pulled = pull_into(Store::in_cache()?, reference).await;
    pulled.map_err(|error| error.during(format!("pulling {reference}")).or_hint(hint))
}

async fn pull_into(store: Store, reference: &str) -> Result<Archive> {
    let name = ImageName::parse(reference)?;
    let digest = name.tag.rsplit('@').next().unwrap_or_default();
    let mut registry = Registry::of(&name)?;
    let (mut bytes, mut manifest) = registry.manifest(digest).await?;
    if manifest["manifests"].is_array() {
        let architecture = if cfg!(target_arch = "aarch64") { "arm64" } else { "amd64" };
        let fits =
            |entry: &&Value| entry["platform"]["os"] == "linux" && entry["platform"]["architecture"] == architecture;
        let entry = items(&manifest["manifests"]).iter().find(fits);
        let entry = entry.ok_or_else(|| Error::setup(format!("it has no image for linux/{architecture}")))?;
        (bytes, manifest) = registry.manifest(text_at(entry, "/digest")).await?;
    }
    // The kubelet looks an image up by its digest alone where a pod gives both.
    let full_name = format!("{}{}{digest}", name.untagged(), if digest.contains(':') { '@' } else { ':' });
    let key = format!("pulled {full_name} {}", sha256(&bytes));
    if let Some(path) = store.find(&key) {
        return Archive::read(&store, &path);
    }

    std::fs::create_dir_all(&store.0).doing("make the image cache")?;
    let blobs = tempfile::tempdir_in(&store.0).doing("make a folder for layers")?;
    for blob in std::iter::once(&manifest["config"]).chain(items(&manifest["layers"])) {
        let (digest, size) = (text_at(blob, "/digest"), blob["size"].as_u64().unwrap_or_default());
        let hash = digest.strip_prefix("sha256:").filter(|hash| hex::decode(hash).is_ok_and(|bytes| bytes.len() == 32));
        let hash = hash.ok_or_else(|| Error::setup(format!("its manifest has the unusable digest {digest:?}")))?;
        let (request, label) = (registry.get(&format!("blobs/{digest}")), format!("pulling {}", name.short()));
        download::verified(request, &blobs.path().join(hash), size, hash, &label).await?;
    }
    let entry = json!({
        "mediaType": manifest["mediaType"].as_str().unwrap_or("application/vnd.oci.image.manifest.v1+json"),
        "digest": format!("sha256:{}", sha256(&bytes)),
        "size": bytes.len(),
        "annotations": {"io.containerd.image.name": full_name},
    });
    let path = store.get(&key, |file| layout(file, &entry, &bytes, blobs.path()).doing("write the image archive"))?;
    Archive::read(&store, &path)
}

fn layout(file: &mut std::fs::File, entry: &Value, manifest: &[u8], blobs: &Path) -> std::io::Result<()> {
    let mut tar = tar::Builder::new(file);
    append(&mut tar, "oci-layout", 0o644, br#"{"imageLayoutVersion":"1.0.0"}"#)?;
    append(&mut tar, "index.json", 0o644, json!({"schemaVersion": 2, "manifests": [entry]}).to_string().as_bytes())?;
    append(&mut tar, &format!("blobs/sha256/{}", sha256(manifest)), 0o644, manifest)?;
    tar.append_dir_all("blobs/sha256", blobs)?;
    tar.finish()
}

struct Registry {
    client: reqwest::Client,
    repository: String,
    token: Option<String>,
}

impl Registry {
    fn of(name: &ImageName) -> Result<Self> {
        let is_local = matches!(name.registry.split(':').next(), Some("localhost" | "127.0.0.1"));
        let host = if name.registry == "docker.io" { "registry-1.docker.io" } else { &name.registry };
        let repository = format!("{}://{host}/v2/{}", if is_local { "http" } else { "https" }, name.repository);
        Ok(Self { client: download::client()?, repository, token: None })
    }

    fn get(&self, path: &str) -> RequestBuilder {
        self.token.iter().fold(self.client.get(format!("{}/{path}", self.repository)), RequestBuilder::bearer_auth)
    }

    async fn manifest(&mut self, reference: &str) -> Result<(Vec<u8>, Value)> {
        let ask =
            |registry: &Self| registry.get(&format!("manifests/{reference}")).header(header::ACCEPT, MANIFESTS).send();
        let mut response = ask(self).await.doing("reach the registry")?;
        if response.status() == StatusCode::UNAUTHORIZED && self.token.is_none() {
            let challenge = response.headers().get(header::WWW_AUTHENTICATE).and_then(|value| value.to_str().ok());
            self.token = Some(self.token_for(challenge.unwrap_or_default()).await?);
            response = ask(self).await.doing("reach the registry")?;
        }
        let (mut response, mut bytes) = (response.error_for_status().doing("get its manifest")?, Vec::new());
        while let Some(chunk) = response.chunk().await.doing("get its manifest")? {
            bytes.extend_from_slice(&chunk);
            if bytes.len() as u64 > LARGEST_MANIFEST {
                return Err(Error::setup(format!(
                    "its manifest goes past the limit of {} MiB",
                    LARGEST_MANIFEST >> 20
                )));
            }
        }
        if reference.strip_prefix("sha256:").is_some_and(|expected| expected != sha256(&bytes)) {
            return Err(Error::setup(format!("the registry's manifest does not have the digest {reference}")));
        }
        let manifest = serde_json::from_slice(&bytes).doing("read its manifest")?;
        Ok((bytes, manifest))
    }

    async fn token_for(&self, challenge: &str) -> Result<String> {
        let pair = regex::Regex::new(r#"(\w+)="([^"]*)""#).expect("the pattern is valid");
        let mut asked: HashMap<_, _> = pair.captures_iter(challenge).map(|found| found.extract().1.into()).collect();
        let realm = asked.remove("realm").filter(|_| challenge.starts_with("Bearer"));
        let realm = realm.ok_or_else(|| Error::setup("the registry wants a login"))?;
        let url = url::Url::parse_with_params(realm, asked).doing("read the registry's challenge")?;
        let response = self.client.get(url).send().await.and_then(reqwest::Response::error_for_status);
        let answer: Value = response.doing("get a token")?.json().await.doing("read the token")?;
        Ok(answer["token"].as_str().unwrap_or(text_at(&answer, "/access_token")).into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use axum::{extract::Request, response::IntoResponse};

    /// A registry that wants a token, with one image behind an index. Gives its address and the image's id.
    async fn registry(layer_served: &'static str) -> (String, String) {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let about = |text: &str| json!({"digest": format!("sha256:{}", sha256(text)), "size": text.len()});
        let config = json!({"os": "linux", "architecture": "amd64"}).to_string();
        let manifest = json!({"schemaVersion": 2, "config": about(&config), "layers": [about("layer")]}).to_string();
        let entry = |architecture| json!({"digest": about(&manifest)["digest"], "platform": {"os": "linux", "architecture": architecture}});
        let files = HashMap::from([
            ("/v2/team/app/manifests/1".to_owned(), json!({"manifests": [entry("amd64"), entry("arm64")]}).to_string()),
            (format!("/v2/team/app/manifests/sha256:{}", sha256(&manifest)), manifest.clone()),
            (format!("/v2/team/app/blobs/sha256:{}", sha256(&config)), config.clone()),
            (format!("/v2/team/app/blobs/sha256:{}", sha256("layer")), layer_served.into()),
        ]);
        let challenge = format!(r#"Bearer realm="http://{address}/token",scope="repository:team/app:pull""#);
        let answer = async move |request: Request| match request.uri().path() {
            "/token" => r#"{"token": "t"}"#.into_response(),
            _ if request.headers().get("authorization").is_none_or(|given| given != "Bearer t") => {
                (StatusCode::UNAUTHORIZED, [("www-authenticate", challenge)]).into_response()
            }
            path => files.get(path).cloned().ok_or(StatusCode::NOT_FOUND).into_response(),
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(answer)).into_future());
        (address, format!("sha256:{}", sha256(&config)))
    }

    #[tokio::test]
    async fn an_image_is_pulled_with_a_token_and_a_wrong_layer_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        let (address, id) = registry("layer").await;
        let archive = pull_into(Store(folder.path().into()), &format!("{address}/team/app:1")).await.unwrap();
        assert_eq!((&archive.images[0].name, &archive.images[0].id), (&format!("{address}/team/app:1"), &id));

        let (address, _) = registry("other").await;
        let error = pull_into(Store(folder.path().into()), &format!("{address}/team/app:1")).await.unwrap_err();
        assert!(error.to_string().contains("is corrupt"), "{error}");
    }
}
