//! Self-issued certificates for webhooks.

use super::{Client, Resource, has_code, text_at};
use anyhow::{Context, Result};
use base64::{Engine, engine::general_purpose::STANDARD};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, ExtendedKeyUsagePurpose, IsCa, KeyPair};
use rustls::pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject};
use serde_json::{Value, json};
use std::path::Path;

/// A serving certificate, its key, and the authority that signed it, all in PEM. The authority's key is not kept.
#[derive(Clone)]
pub(crate) struct Certificates {
    authority: String,
    certificate: String,
    key: String,
}

impl Certificates {
    /// Makes an authority, and a certificate for the name by which the API server calls a Service.
    pub(crate) fn issue(namespace: &str, service: &str) -> Result<Self> {
        let mut authority = CertificateParams::default();
        authority.distinguished_name.push(DnType::CommonName, "kwitness reference authority");
        authority.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        let authority = CertifiedIssuer::self_signed(authority, KeyPair::generate()?)?;

        let mut serving = CertificateParams::new([format!("{service}.{namespace}.svc")])?;
        serving.distinguished_name.push(DnType::CommonName, service);
        serving.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth];
        let key = KeyPair::generate()?;
        let certificate = serving.signed_by(&key, &authority)?.pem();
        Ok(Self { authority: authority.pem(), certificate, key: key.serialize_pem() })
    }

    /// The certificates of `service` from the Secret of this name in the client's namespace, which the first caller
    /// creates. Replicas and restarted pods therefore agree. It needs `get` and `create` on Secrets.
    pub(crate) async fn stored(client: &Client, secret: &str, service: &str) -> Result<Self> {
        let namespace = client.namespace();
        loop {
            if let Some(found) = client.get(&Resource::SECRETS.path_to(namespace, secret)).await? {
                return Self::from_secret(&found).with_context(|| format!("reading Secret {secret}"));
            }
            let issued = Self::issue(namespace, service)?;
            match client.create(&Resource::SECRETS, &issued.to_secret(namespace, secret)).await {
                Err(error) if has_code(&error, 409) => {}
                created => return created.map(|_| issued),
            }
        }
    }

    /// Reads the Secret that [`Certificates::stored`] made from the folder where it is mounted.
    pub(crate) fn mounted(folder: &Path) -> Result<Self> {
        Self::from_parts(|part| {
            std::fs::read_to_string(folder.join(part))
                .with_context(|| format!("reading {part} in {}", folder.display()))
        })
    }

    fn from_secret(secret: &Value) -> Result<Self> {
        Self::from_parts(|part| Ok(String::from_utf8(STANDARD.decode(text_at(secret, &format!("/data/{part}")))?)?))
    }

    fn from_parts(read: impl Fn(&str) -> Result<String>) -> Result<Self> {
        Ok(Self { authority: read("ca.crt")?, certificate: read("tls.crt")?, key: read("tls.key")? })
    }

    fn to_secret(&self, namespace: &str, name: &str) -> Value {
        json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": name, "namespace": namespace},
            "type": "kubernetes.io/tls",
            "stringData": {"ca.crt": self.authority, "tls.crt": self.certificate, "tls.key": self.key},
        })
    }

    /// The value of a webhook's `clientConfig.caBundle`.
    pub(crate) fn bundle(&self) -> String {
        STANDARD.encode(&self.authority)
    }

    // It is meant to use the provider that `main` installed.
    #[allow(deprecated)]
    pub(super) fn server_config(&self) -> Result<rustls::ServerConfig> {
        let chain = vec![CertificateDer::from_pem_slice(self.certificate.as_bytes())?];
        let key = PrivateKeyDer::from_pem_slice(self.key.as_bytes())?;
        Ok(rustls::ServerConfig::builder().with_no_client_auth().with_single_cert(chain, key)?)
    }
}
