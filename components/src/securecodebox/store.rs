//! Each Scan's files in the S3 store.

use crate::shared::text_at;
use anyhow::Result;
use rusty_s3::{Bucket, Credentials, S3Action, UrlStyle};
use serde_json::Value;
use std::time::Duration;

pub(super) const FINDINGS: &str = "findings.json";

#[derive(clap::Args)]
pub(super) struct Address {
    #[arg(long, env = "S3_ENDPOINT")]
    endpoint: String,
    #[arg(long, env = "S3_PORT")]
    port: u16,
    #[arg(long, env = "S3_BUCKET")]
    bucket: String,
    #[arg(long, env = "MINIO_ACCESS_KEY", hide_env_values = true)]
    access_key: String,
    #[arg(long, env = "MINIO_SECRET_KEY", hide_env_values = true)]
    secret_key: String,
}

pub(super) struct Store {
    bucket: Bucket,
    credentials: Credentials,
    http: reqwest::Client,
}

impl Store {
    pub(super) fn at(address: &Address) -> Result<Self> {
        let endpoint = format!("http://{}:{}", address.endpoint, address.port).parse()?;
        Ok(Self {
            bucket: Bucket::new(endpoint, UrlStyle::Path, address.bucket.clone(), "us-east-1")?,
            credentials: Credentials::new(address.access_key.clone(), address.secret_key.clone()),
            http: http()?,
        })
    }

    pub(super) fn download_url(&self, scan: &Value, file: &str, lasts: Duration) -> String {
        self.bucket.get_object(Some(&self.credentials), &key(scan, file)).sign(lasts).into()
    }

    pub(super) fn upload_url(&self, scan: &Value, file: &str, lasts: Duration) -> String {
        self.bucket.put_object(Some(&self.credentials), &key(scan, file)).sign(lasts).into()
    }

    pub(super) async fn remove(&self, scan: &Value, file: &str) -> Result<()> {
        let url = self.bucket.delete_object(Some(&self.credentials), &key(scan, file)).sign(Duration::from_secs(60));
        send(self.http.delete(url)).await.map(drop)
    }
}

fn key(scan: &Value, file: &str) -> String {
    format!("scan-{}/{file}", text_at(scan, "/metadata/uid"))
}

/// A client for plain HTTP within the cluster.
pub(super) fn http() -> Result<reqwest::Client> {
    Ok(reqwest::Client::builder().tls_certs_only([]).no_proxy().timeout(Duration::from_secs(30)).build()?)
}

/// The body of a successful answer. An error does not hold the URL, which may be signed.
pub(super) async fn send(request: reqwest::RequestBuilder) -> Result<String> {
    let answer = async { request.send().await?.error_for_status()?.text().await };
    Ok(answer.await.map_err(reqwest::Error::without_url)?)
}
