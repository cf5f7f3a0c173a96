//! The proxy's process: TLS towards the controller, and a control port for the harness.

use super::{CONTROL_PORT, Rule, TLS_PORT, relay::Relay};
use crate::tls;
use axum::{
    Json, Router,
    body::Body,
    extract::{Path, State},
    routing::{get, put},
};
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa};
use std::{convert::Infallible, env, error::Error, process::ExitCode, sync::Arc};
use tokio::net::TcpListener;
use tokio_rustls::TlsAcceptor;

type Fallible<T> = Result<T, Box<dyn Error>>;

/// The hidden `kwitness proxy`.
pub(crate) fn main() -> ExitCode {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let Err(error) = runtime.map_err(Into::into).and_then(|runtime| runtime.block_on(serve())) else {
        return ExitCode::SUCCESS;
    };
    eprintln!("{error}");
    ExitCode::FAILURE
}

/// An authority that has signed nothing but a certificate for `address`, and the acceptor that shows that.
fn identity(address: String) -> Fallible<(String, TlsAcceptor)> {
    let mut parameters = CertificateParams::default();
    parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    parameters.distinguished_name.push(DnType::CommonName, "kwitness proxy");
    let (authority, key) = (CertifiedIssuer::self_signed(parameters, tls::key()?)?, tls::key()?);
    let certificate = CertificateParams::new([address])?.signed_by(&key, &authority)?;
    let key = rustls::pki_types::PrivatePkcs8KeyDer::from(key.serialize_der());
    let config = rustls::ServerConfig::builder_with_provider(
        rustls::crypto::CryptoProvider::get_default().ok_or("no TLS provider")?.clone(),
    )
    .with_safe_default_protocol_versions()?
    .with_no_client_auth()
    .with_single_cert(vec![certificate.der().clone()], key.into())?;
    Ok((authority.pem(), Arc::new(config).into()))
}

async fn serve() -> Fallible<()> {
    let trusted = reqwest::Certificate::from_pem_bundle(&std::fs::read("/cluster/ca.crt")?)?;
    let client = reqwest::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .tls_certs_only(trusted)
        .build()?;
    let upstream = std::net::SocketAddr::new(
        env::var("KUBERNETES_SERVICE_HOST")?.parse()?,
        env::var("KUBERNETES_SERVICE_PORT")?.parse()?,
    );
    let (relay, address) = (Arc::new(Relay::new(client, format!("https://{upstream}"))), env::var("POD_IP")?);
    let (listener, (authority, acceptor)) =
        (TcpListener::bind((address.as_str(), TLS_PORT)).await?, identity(address)?);

    let control = Router::new()
        .route("/authority", get(async || authority))
        .route("/log/{skipped}", get(log))
        .route("/rules/{id}", put(arm).delete(async |State(relay): State<Arc<Relay>>, Path(id)| relay.disarm(id)));
    tokio::spawn(
        axum::serve(TcpListener::bind(("127.0.0.1", CONTROL_PORT)).await?, control.with_state(relay.clone()))
            .into_future(),
    );

    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    loop {
        let stream = tokio::select! {
            accepted = listener.accept() => accepted?.0,
            _ = terminate.recv() => return Ok(()),
        };
        let (acceptor, relay) = (acceptor.clone(), relay.clone());
        tokio::spawn(async move {
            stream.set_nodelay(true).ok()?;
            let service = hyper::service::service_fn(|request: http::Request<_>| relay.serve(request.map(Body::new)));
            let stream = hyper_util::rt::TokioIo::new(acceptor.accept(stream).await.ok()?);
            hyper::server::conn::http1::Builder::new().serve_connection(stream, service).await.ok()
        });
    }
}

async fn arm(State(relay): State<Arc<Relay>>, Path(id): Path<usize>, Json(rule): Json<Rule>) {
    relay.arm(id, rule);
}

/// Every request after the first so many, a line each, without end.
async fn log(State(relay): State<Arc<Relay>>, Path(skipped): Path<usize>) -> Body {
    let next = async |(mut log, sent): (tokio::sync::watch::Receiver<Vec<super::Request>>, usize)| {
        let new = log.wait_for(|all| all.len() > sent).await.ok()?[sent..].to_vec();
        let lines: String = new.iter().map(|request| format!("{}\n", serde_json::json!(request))).collect();
        Some((Ok::<_, Infallible>(lines), (log, sent + new.len())))
    };
    Body::from_stream(futures::stream::unfold((relay.log.subscribe(), skipped), next))
}
