//! A loopback port that leads to a pod's port, through the API server.

use super::Pods;
use crate::{
    Context, Result,
    api::{items, text_at},
    error::Doing,
};
use std::{
    net::SocketAddr,
    sync::{Arc, LazyLock},
};
use tokio::{net::TcpListener, task::JoinSet};
use tokio_util::task::AbortOnDropHandle;

/// It closes when dropped.
pub(crate) struct Forward {
    pub address: SocketAddr,
    _task: AbortOnDropHandle<()>,
}

impl Forward {
    /// Leads to the first of `pods` that runs.
    pub(crate) async fn open(context: &Context, pods: &Pods, port: u16) -> Result<Self> {
        Self::to(context, &pods.running(context).await?, port).await
    }

    /// As [`Self::open`], but one for as long as the pod's containers last, so that samples can share a connection.
    pub(super) async fn shared(context: &Context, pods: &Pods, port: u16) -> Result<Arc<Self>> {
        let pod = pods.running(context).await?;
        let containers =
            items(&pod["status"]["containerStatuses"]).iter().map(|status| text_at(status, "/containerID"));
        let key = format!("{}{port}{}", pod["metadata"]["uid"], containers.collect::<String>());
        let mut forwards = context.forwards.lock().await;
        if !forwards.contains_key(&key) {
            forwards.insert(key.clone(), Self::to(context, &pod, port).await?.into());
        }
        Ok(forwards[&key].clone())
    }

    async fn to(context: &Context, pod: &serde_json::Value, port: u16) -> Result<Self> {
        let (api, name) = (super::pods::api_for(context, pod), text_at(pod, "/metadata/name").to_owned());
        let listener = TcpListener::bind("127.0.0.1:0").await.doing("listen on loopback")?;
        let address = listener.local_addr().doing("listen on loopback")?;
        let serve = async move {
            let mut connections = JoinSet::new();
            while let Ok((mut outer, _)) = listener.accept().await {
                while connections.try_join_next().is_some() {}
                let (api, name) = (api.clone(), name.clone());
                connections.spawn(async move {
                    let mut forwarder = api.portforward(&name, &[port]).await.ok()?;
                    tokio::io::copy_bidirectional(&mut outer, &mut forwarder.take_stream(port)?).await.ok()
                });
            }
        };
        Ok(Self { address, _task: AbortOnDropHandle::new(tokio::spawn(serve)) })
    }

    /// A client for forwards: it uses no proxy and follows no redirect.
    pub(crate) fn client() -> &'static reqwest::Client {
        static CLIENT: LazyLock<reqwest::Client> = LazyLock::new(|| {
            let builder = reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none());
            builder
                .tls_certs_only([])
                .pool_idle_timeout(std::time::Duration::from_secs(2))
                .build()
                .expect("the client needs nothing of the system")
        });
        &CLIENT
    }
}
