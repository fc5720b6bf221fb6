//! Parses a NATS URL into an address and options.
//!
//! The NATS client would ignore the URL's credentials and query, so those are passed as options. It never sees them as
//! text that it might log.

use async_nats::{ConnectOptions, ServerAddr};
use enfilade_messages::{Code, Problem, Result};
use percent_encoding::percent_decode_str;
use url::Url;

pub(super) struct Address {
    pub server: ServerAddr,
    pub options: ConnectOptions,
    /// How many of NATS's servers keep the leases.
    pub replicas: usize,
    /// The URL without its credentials and query, which is safe to print.
    name: String,
}

impl Address {
    pub(super) fn parse(text: &str) -> Result<Self> {
        // Text that failed to parse may be part of a password, so errors quote none of it.
        let unusable = |cause: &str| Problem::new(Code::Usage, format!("the cluster's URL cannot be used: {cause}"));
        let malformed = || {
            unusable(
                "write it as nats://HOST:PORT or tls://USER:PASSWORD@HOST:PORT, with any of :/?#@% in the password escaped",
            )
        };
        let url = Url::parse(text.trim()).map_err(|_| malformed())?;
        let is_bare = matches!(url.path(), "" | "/") && url.fragment().is_none();
        let host =
            url.host_str().filter(|_| is_bare && matches!(url.scheme(), "nats" | "tls")).ok_or_else(malformed)?;
        let name = format!("{}://{host}:{}", url.scheme(), url.port().unwrap_or(4222));

        let decode = |text| percent_decode_str(text).decode_utf8_lossy().into_owned();
        let mut options = match (url.username(), url.password()) {
            ("", None) => ConnectOptions::new(),
            (token, None) => ConnectOptions::with_token(decode(token)),
            (user, Some(password)) => ConnectOptions::with_user_and_password(decode(user), decode(password)),
        };
        let mut replicas = 1;
        let mut certificate = None;
        let mut key = None;
        for (option, value) in url.query_pairs() {
            match &*option {
                "ca" => options = options.add_root_certificates(value.as_ref().into()).require_tls(true),
                "cert" => certificate = Some(value),
                "key" => key = Some(value),
                "replicas" => {
                    let number = value.parse().ok().filter(|number| (1..=5).contains(number));
                    replicas = number.ok_or_else(|| unusable("replicas must be from 1 to 5"))?;
                }
                _ => return Err(unusable("its only options are ca, cert, key and replicas")),
            }
        }
        match (certificate, key) {
            (Some(certificate), Some(key)) => {
                options =
                    options.add_client_certificate(certificate.as_ref().into(), key.as_ref().into()).require_tls(true);
            }
            (None, None) => {}
            _ => return Err(unusable("give both cert and key, or neither")),
        }
        Ok(Self { server: name.parse().map_err(|_| malformed())?, options, replicas, name })
    }

    pub(super) fn failure(&self, cause: impl std::fmt::Display) -> Problem {
        Problem::new(Code::Unreachable, format!("NATS cannot be used: {cause}")).in_file(&self.name)
    }
}
