//! The process's TLS provider, and the keys that it makes.

/// Makes ring the provider, unless the embedding program has chosen one. Call it before making any client.
// The notice is about post-quantum key exchange. The alternative would add a C library to every build.
#[allow(deprecated)]
pub(crate) fn prepare() {
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// A key on P-256. The API server verifies a certificate or a token for each request, and with rcgen's default of
/// P-384 that takes a quarter of its time.
pub(crate) fn key() -> Result<rcgen::KeyPair, rcgen::Error> {
    rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256)
}
