//! Who may do what, and from which pages.

use std::net::IpAddr;

use axum::http::request::Parts;
use axum::http::{HeaderName, StatusCode, Uri, header};
use derive_setters::Setters;
use enfilade_messages::{Code, Problem};
use headers::authorization::Bearer;
use headers::{Authorization, HeaderMapExt};

use super::ServerOptions;
use super::api::Failure;

/// Who a request is from. A host with its own authentication puts one among the request's extensions, and it is then
/// believed, whatever token there is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
pub struct Pass {
    /// Whether they may use the API, and be a guide.
    pub is_admin: bool,
    /// What they are called, in place of whatever their client says.
    pub name: Option<String>,
    /// What they are known by on every visit, in place of their client's secret.
    pub identity: Option<String>,
}

impl ServerOptions {
    /// What a request may do, with the token of its hello or else of its head; or why it may do nothing.
    pub(super) fn pass(&self, request: &Parts, token: Option<&str>) -> Result<Pass, &'static str> {
        let bearer = request.headers.typed_get::<Authorization<Bearer>>();
        let token = token.filter(|token| !token.is_empty()).or(bearer.as_ref().map(|bearer| bearer.token()));
        // Hashes are compared in constant time.
        let hash = |token: Option<&str>| token.map(|token| blake3::hash(token.as_bytes()));
        let is = |known: &Option<String>| token.is_some() && hash(token) == hash(known.as_deref());
        match request.extensions.get::<Pass>() {
            Some(pass) => Ok(pass.clone()),
            None if is(&self.admin_token) => Ok(Pass { is_admin: true, ..Pass::default() }),
            None if is(&self.invitation) || self.invitation.is_none() => Ok(Pass::default()),
            None if token.is_some() => Err("the token is neither the invitation nor the admin token"),
            None => Err("this world needs an invitation; ask its host for one"),
        }
    }

    /// Fails if a request comes from another site's page. Any name can be pointed at this server, so a page that was
    /// loaded by name counts as its own only where a token is needed anyway.
    pub(super) fn check_origin(&self, request: &Parts, needs_token: bool) -> Result<(), Failure> {
        let text = |name: HeaderName| request.headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let Some(origin) = text(header::ORIGIN) else { return Ok(()) };
        let authority = origin.parse::<Uri>().ok().and_then(|uri| uri.into_parts().authority);
        let is_own = authority.zip(text(header::HOST)).is_some_and(|(authority, host)| {
            let name = authority.host().trim_matches(['[', ']']);
            authority == host && (needs_token || name == "localhost" || name.parse::<IpAddr>().is_ok())
        });
        if is_own || self.origins.iter().any(|allowed| allowed.trim_end_matches('/').eq_ignore_ascii_case(origin)) {
            return Ok(());
        }
        let problem = Problem::new(Code::Denied, "pages of that origin may not use this server; add it with --origin");
        Err(Failure(StatusCode::FORBIDDEN, problem))
    }
}
