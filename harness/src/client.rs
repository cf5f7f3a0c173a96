//! Makes kube's client, on connections that send at once.
//!
//! kube leaves Nagle's algorithm on, which holds up the first request of each connection for about 40 ms. Every watch
//! uses up a connection, and every `expect` of an object opens a watch.

use hyper_util::{
    client::legacy::{Client as Http, connect::HttpConnector},
    rt::TokioExecutor,
};
use kube::{Client, Config, client::ConfigExt};
use tower::{BoxError, ServiceBuilder};

/// With a proxy or a credential plugin, it is the client that kube itself would make.
pub(crate) fn connect(config: Config) -> kube::Result<Client> {
    if config.proxy_url.is_some() || config.auth_info.exec.is_some() {
        return config.try_into();
    }
    let mut tcp = HttpConnector::new();
    tcp.enforce_http(false);
    tcp.set_nodelay(true);
    tcp.set_connect_timeout(config.connect_timeout);
    let http = Http::builder(TokioExecutor::new()).build(config.rustls_https_connector_with_connector(tcp)?);
    let layers = ServiceBuilder::new()
        .layer(config.base_uri_layer())
        .option_layer(config.auth_layer()?)
        .layer(config.extra_headers_layer()?);
    Ok(Client::new(layers.map_err(BoxError::from).service(http), config.default_namespace))
}
