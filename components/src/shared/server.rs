//! Serving HTTP and HTTPS inside a pod.

use super::Certificates;
use anyhow::{Context, Result};
use axum::{Router, http::StatusCode, routing::get, serve::Listener};
use std::{
    io,
    net::{Ipv4Addr, SocketAddr},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};
use tokio::{
    net::{TcpListener, TcpStream},
    task::JoinSet,
};
use tokio_rustls::{TlsAcceptor, server::TlsStream};

const HANDSHAKE: Duration = Duration::from_secs(30);

/// Whether a pod is ready for work. It starts as false, and clones share it.
#[derive(Clone, Default)]
pub(crate) struct Readiness(Arc<AtomicBool>);

impl Readiness {
    pub(crate) fn set(&self, ready: bool) {
        self.0.store(ready, Ordering::Release);
    }

    /// `/healthz`, which always answers 200, and `/readyz`, which answers 503 unless the pod is ready.
    pub(crate) fn routes(&self) -> Router {
        let ready = self.0.clone();
        let readyz = async move || match ready.load(Ordering::Acquire) {
            true => StatusCode::OK,
            false => StatusCode::SERVICE_UNAVAILABLE,
        };
        Router::new().route("/healthz", get(async || StatusCode::OK)).route("/readyz", get(readyz))
    }
}

/// Serves `routes` on a port of the pod. It returns only on an error.
pub(crate) async fn http(port: u16, routes: Router) -> Result<()> {
    Ok(axum::serve(listen(port).await?, routes).await?)
}

/// Serves `routes` over TLS on a port of the pod. It returns only on an error.
pub(crate) async fn https(port: u16, certificates: &Certificates, routes: Router) -> Result<()> {
    let acceptor = TlsAcceptor::from(Arc::new(certificates.server_config()?));
    Ok(axum::serve(TlsListener { tcp: listen(port).await?, acceptor, handshakes: JoinSet::new() }, routes).await?)
}

async fn listen(port: u16) -> Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::UNSPECIFIED, port)).await.with_context(|| format!("listening on port {port}"))
}

/// Shakes hands in the background, so that one slow client holds up no other.
struct TlsListener {
    tcp: TcpListener,
    acceptor: TlsAcceptor,
    handshakes: JoinSet<Option<(TlsStream<TcpStream>, SocketAddr)>>,
}

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, Self::Addr) {
        loop {
            tokio::select! {
                (stream, peer) = Listener::accept(&mut self.tcp) => {
                    let _ = stream.set_nodelay(true);
                    let handshake = tokio::time::timeout(HANDSHAKE, self.acceptor.accept(stream));
                    self.handshakes.spawn(async move { Some((handshake.await.ok()?.ok()?, peer)) });
                }
                Some(ended) = self.handshakes.join_next() => {
                    if let Ok(Some(connection)) = ended {
                        return connection;
                    }
                }
            }
        }
    }

    fn local_addr(&self) -> io::Result<Self::Addr> {
        self.tcp.local_addr()
    }
}
