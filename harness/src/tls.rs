//! The process's TLS provider.

/// Makes ring the provider, unless the embedding program has chosen one. Call it before making any client.
// The notice is about post-quantum key exchange. The alternative would add a C library to every build.
#[allow(deprecated)]
pub(crate) fn prepare() {
    let _ = rustls::crypto::ring::default_provider().install_default();
}
