//! Selects the cryptography provider for rustls. Every client that uses TLS must do this first.

/// Installs `ring` as the process's default provider, unless the host has installed one already. With no default,
/// reqwest panics, and so does rustls if two providers are linked.
pub(crate) fn choose_provider() {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but needs no more than a C compiler")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}
