//! The keys of one sandbox.

use super::layout;
use crate::tls;
use base64::{Engine, prelude::BASE64_STANDARD};
use rcgen::{
    BasicConstraints, CertificateParams, CertifiedIssuer, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa,
    KeyPair,
};
use serde_json::json;
use std::collections::BTreeMap;

/// PEM files by name.
pub(super) struct Keys(pub BTreeMap<String, String>);

impl Keys {
    pub(super) fn generate() -> Result<Self, rcgen::Error> {
        let tokens = tls::key()?;
        let mut keys =
            Self([("sa.key".into(), tokens.serialize_pem()), ("sa.pub".into(), tokens.public_key_pem())].into());
        let (cluster, front) = (keys.authority("ca")?, keys.authority("front-ca")?);
        let hosts = ["127.0.0.1", layout::NODE_ADDRESS, "10.96.0.1", "kubernetes", "kubernetes.default"];
        let hosts = [&hosts[..], &["kubernetes.default.svc", "kubernetes.default.svc.cluster.local"]].concat();
        keys.issue("api", &cluster, subject("api", None, &hosts)?)?;
        keys.issue("admin", &cluster, subject("kwitness", Some("system:masters"), &[])?)?;
        keys.issue("system", &cluster, subject("system:sandbox", Some("system:masters"), &[])?)?;
        keys.issue("front", &front, subject("front-proxy", None, &[])?)?;
        Ok(keys)
    }

    fn authority(&mut self, name: &str) -> Result<CertifiedIssuer<'static, KeyPair>, rcgen::Error> {
        let mut parameters = subject(name, None, &[])?;
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let key = tls::key()?;
        self.0.insert(format!("{name}.key"), key.serialize_pem());
        let authority = CertifiedIssuer::self_signed(parameters, key)?;
        self.0.insert(format!("{name}.crt"), authority.pem());
        Ok(authority)
    }

    fn issue(
        &mut self,
        name: &str,
        issuer: &CertifiedIssuer<'_, KeyPair>,
        mut parameters: CertificateParams,
    ) -> Result<(), rcgen::Error> {
        parameters.extended_key_usages = vec![ExtendedKeyUsagePurpose::ServerAuth, ExtendedKeyUsagePurpose::ClientAuth];
        let key = tls::key()?;
        self.0.insert(format!("{name}.crt"), parameters.signed_by(&key, issuer)?.pem());
        self.0.insert(format!("{name}.key"), key.serialize_pem());
        Ok(())
    }

    /// A kubeconfig whose one context is called `context`, for the holder of the key called `user`.
    pub(super) fn kubeconfig(&self, context: &str, user: &str, address: &str) -> String {
        let data = |file: &str| BASE64_STANDARD.encode(&self.0[file]);
        let cluster = json!({"server": format!("https://{address}"), "certificate-authority-data": data("ca.crt")});
        let user = json!({
            "client-certificate-data": data(&format!("{user}.crt")),
            "client-key-data": data(&format!("{user}.key")),
        });
        let config = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": context,
            "clusters": [{"name": context, "cluster": cluster}],
            "users": [{"name": context, "user": user}],
            "contexts": [{"name": context, "context": {"cluster": context, "user": context}}],
        });
        format!("{config:#}\n")
    }
}

fn subject(name: &str, group: Option<&str>, hosts: &[&str]) -> Result<CertificateParams, rcgen::Error> {
    let mut parameters = CertificateParams::new(hosts.iter().map(|&host| host.to_owned()).collect::<Vec<_>>())?;
    parameters.distinguished_name = DistinguishedName::new();
    parameters.distinguished_name.push(DnType::CommonName, name);
    if let Some(group) = group {
        parameters.distinguished_name.push(DnType::OrganizationName, group);
    }
    Ok(parameters)
}
