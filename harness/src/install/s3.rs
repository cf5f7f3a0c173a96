//! An S3 store: MinIO, packed from its pinned package. It runs beside the cluster where it can, and else as a pod.

use super::{apply, ready};
use crate::{
    Context, Error, Result,
    cluster::{self, Container},
    error::Doing,
    image::{Recipe, pack_with},
    probe::s3::{HEALTH, PORT, Session, Store, labels},
    progress, wait,
};
use futures::future::try_join_all;
use rusty_s3::Credentials;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::{net::IpAddr, time::Duration};

const MINIO: Recipe = Recipe { name: "minio", entry_arguments: &[], default_arguments: &[] };
const USER: &str = "MINIO_ROOT_USER";
const PASSWORD: &str = "MINIO_ROOT_PASSWORD";
/// It calls nobody.
const VARIABLES: [(&str, &str); 4] =
    [("MINIO_UPDATE", "off"), ("MINIO_CALLHOME_ENABLE", "off"), ("MINIO_BROWSER", "off"), ("HOME", "/tmp")];

/// An S3 store. Pods reach it over plain HTTP at port 9000 of a Service, with the keys `accesskey` and `secretkey` of
/// a Secret. The keys are new for each run.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct S3Store {
    /// The name of its Service and its Secret.
    pub name: String,
    /// Made if need be. The default is the scenario's own.
    pub namespace: Option<String>,
    /// The buckets to make.
    pub buckets: Vec<String>,
}

impl S3Store {
    /// A store in the scenario's namespace with one bucket.
    pub fn new(name: impl Into<String>, bucket: impl Into<String>) -> Self {
        Self { name: name.into(), namespace: None, buckets: vec![bucket.into()] }
    }

    /// Returns once the buckets exist. The store is a witness, so it is not counted among the installed controllers.
    pub(super) async fn install(&self, context: &Context, within: Duration) -> Result<()> {
        let program = cluster::minio().await?;
        let archive = tokio::task::spawn_blocking(move || pack_with(&program, &MINIO)).await.doing("pack MinIO")??;
        let _stage = progress::stage("starting an S3 store");
        let namespace = self.namespace.as_deref().unwrap_or(context.namespace());
        if context.api.get(&format!("/api/v1/namespaces/{namespace}")).await.is_err_and(|error| error.is_absent()) {
            apply(context, &[json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": namespace}})])
                .await?;
        }
        let random = || hex::encode(rand::random::<[u8; 10]>());
        let (user, password) = (random(), random() + &random());
        let variables = [(USER, user.as_str()), (PASSWORD, &password)].into_iter().chain(VARIABLES).collect();
        let container = Container { archive: &archive, arguments: arguments(), variables, port: PORT };
        let beside = context.cluster.start_beside(&container).await?;
        context.installed.state().stores.push(Store {
            name: self.name.clone(),
            namespace: namespace.into(),
            credentials: Credentials::new(&user, &password),
            beside: beside.clone(),
        });

        let metadata = json!({"name": self.name, "namespace": namespace});
        let keys = json!({"accesskey": user, "secretkey": password});
        let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": keys});
        let (selector, server) = match beside {
            Some(neighbour) => (Value::Null, self.endpoints(namespace, neighbour.ip)),
            None => (labels(&self.name), self.deployment(namespace, &context.cluster.load(&archive).await?[0])),
        };
        let spec = json!({"selector": selector, "ports": [{"port": PORT}]});
        let objects =
            [secret, json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata, "spec": spec}), server];
        apply(context, &objects).await?;
        ready(context, &objects, within).await?;
        let session = Session::open(context, &self.name, namespace).await?;
        let prepare = async {
            wait::until(within, "the store", || session.check_health()).await?;
            try_join_all(self.buckets.iter().map(|bucket| session.make_bucket(bucket))).await.map(drop)
        };
        wait::timeout(within * 2, prepare)
            .await
            .ok_or_else(|| Error::setup("the store's buckets were not made in time"))?
    }

    /// Leads the Service to a store outside the cluster.
    fn endpoints(&self, namespace: &str, ip: IpAddr) -> Value {
        json!({
            "apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice",
            "metadata": {"name": self.name, "namespace": namespace, "labels": {"kubernetes.io/service-name": self.name}},
            "addressType": if ip.is_ipv4() { "IPv4" } else { "IPv6" },
            "ports": [{"name": "", "port": PORT}],
            "endpoints": [{"addresses": [ip]}],
        })
    }

    fn deployment(&self, namespace: &str, image: &str) -> Value {
        let keys = [(USER, "accesskey"), (PASSWORD, "secretkey")]
            .map(|(name, key)| json!({"name": name, "valueFrom": {"secretKeyRef": {"name": self.name, "key": key}}}));
        let variables = VARIABLES.map(|(name, value)| json!({"name": name, "value": value}));
        let container = json!({
            "name": "minio",
            "image": image,
            "args": arguments(),
            "env": ([&keys[..], &variables[..]].concat()),
            "volumeMounts": [{"name": "data", "mountPath": "/tmp"}],
            "readinessProbe": {
                "httpGet": {"path": HEALTH, "port": PORT},
                "periodSeconds": 1, "timeoutSeconds": 10, "failureThreshold": 30,
            },
            "securityContext": {
                "runAsNonRoot": true, "readOnlyRootFilesystem": true, "allowPrivilegeEscalation": false,
                "capabilities": {"drop": ["ALL"]}, "seccompProfile": {"type": "RuntimeDefault"},
            },
        });
        let pod = json!({
            "automountServiceAccountToken": false,
            "enableServiceLinks": false,
            "containers": [container],
            "volumes": [{"name": "data", "emptyDir": {}}],
        });
        let labels = labels(&self.name);
        json!({
            "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": self.name, "namespace": namespace},
            "spec": {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}},
        })
    }
}

fn arguments() -> Vec<String> {
    let address = format!(":{PORT}");
    ["server", "/tmp/store", "--address", &address, "--certs-dir", "/tmp/certs", "--quiet"].map(Into::into).into()
}
