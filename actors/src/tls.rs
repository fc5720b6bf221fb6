//! What every client that speaks TLS must do first.

/// Without a choice, reqwest panics, and so does rustls if two providers are linked. One that the host has made stands.
pub(crate) fn choose_provider() {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but needs no more than a C compiler")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}
