//! Authentication by token, and what keeps other sites' pages out: CORS, and the checks of `Origin` and `Host`.

use std::net::IpAddr;

use axum::http::request::Parts;
use axum::http::{HeaderName, HeaderValue, StatusCode, Uri, header};
use derive_setters::Setters;
use enfilade_messages::wire::NATIVE_CLIENT_HEADER;
use enfilade_messages::{Code, Problem};
use headers::authorization::Bearer;
use headers::{Authorization, HeaderMapExt, Host};
use tower_http::cors::{AllowHeaders, AllowMethods, AllowOrigin, CorsLayer};

use super::ServerOptions;
use super::api::Failure;

/// Who a request is from. A host with its own authentication puts one in the request's extensions, and the server then
/// trusts it regardless of any token.
#[derive(Clone, Debug, Default, PartialEq, Eq, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
#[doc(alias = "Principal")]
pub struct Pass {
    /// Whether the caller may use the API, and be a guide.
    pub is_admin: bool,
    /// The caller's name, which overrides the one that their client gives.
    pub name: Option<String>,
    /// A stable identifier for the caller, which is used in place of their client's secret.
    pub identity: Option<String>,
}

impl ServerOptions {
    /// Authenticates a request by `token`, which is from a WebSocket's hello, or else by its `Authorization` header.
    /// The error is the reason for refusing it.
    pub(super) fn pass(&self, request: &Parts, token: Option<&str>) -> Result<Pass, &'static str> {
        let bearer = request.headers.typed_get::<Authorization<Bearer>>();
        let token = token.filter(|token| !token.is_empty()).or(bearer.as_ref().map(|bearer| bearer.token()));
        // Hashes are compared in constant time.
        let hash = |token: Option<&str>| token.map(|token| blake3::hash(token.as_bytes()));
        let token_is = |known: &Option<String>| token.is_some() && hash(token) == hash(known.as_deref());
        match request.extensions.get::<Pass>() {
            Some(pass) => Ok(pass.clone()),
            None if token_is(&self.admin_token) => Ok(Pass { is_admin: true, ..Pass::default() }),
            None if token_is(&self.invitation) || self.invitation.is_none() => Ok(Pass::default()),
            None if token.is_some() => Err("the token is neither the invitation nor the admin token"),
            None => Err("this world needs an invitation; ask its host for one"),
        }
    }

    /// Fails if a request comes from another site's page. Any name can be pointed at this server (DNS rebinding), so a
    /// page that was loaded by name counts as the server's own only where that gains it nothing: if a token is needed
    /// anyway, or if the server's own listener is open to the network.
    pub(super) fn check_origin(&self, request: &Parts, needs_token: bool) -> Result<(), Failure> {
        let is_on_network = request.extensions.get::<Listening>() == Some(&Listening::OnNetwork);
        let trusts_names = needs_token || self.invitation.is_some() || is_on_network;
        let text = |name: HeaderName| request.headers.get(name).map(|value| value.to_str().unwrap_or_default());
        let Some(origin) = text(header::ORIGIN) else { return Ok(()) };
        let authority = origin.parse::<Uri>().ok().and_then(|uri| uri.into_parts().authority);
        let is_own = authority.zip(text(header::HOST)).is_some_and(|(authority, host)| {
            authority == host && (trusts_names || is_address_or_localhost(authority.host()))
        });
        if is_own || self.allows_origin(origin) {
            return Ok(());
        }
        let problem = Problem::new(Code::Denied, "pages of that origin may not use this server; add it with --origin");
        Err(Failure(StatusCode::FORBIDDEN, problem))
    }

    /// Fails if a server that only this machine should reach is asked for by a name that it was not given. A page that
    /// has pointed its own name at loopback sends no `Origin` with a GET, so only its `Host` gives it away. Enfilade's
    /// own clients may use any name, such as the machine's.
    pub(super) fn check_host(&self, request: &Parts) -> Result<(), Failure> {
        let needs_no_check = self.invitation.is_some()
            || request.headers.contains_key(NATIVE_CLIENT_HEADER)
            || self.pass(request, None).is_ok_and(|pass| pass.is_admin);
        if needs_no_check || request.extensions.get::<Listening>() != Some(&Listening::OnLoopback) {
            return Ok(());
        }
        let Some(host) = request.headers.typed_get::<Host>() else { return Ok(()) };
        let names_host = |origin: &String| {
            origin
                .parse::<Uri>()
                .is_ok_and(|uri| uri.host().is_some_and(|name| name.eq_ignore_ascii_case(host.hostname())))
        };
        if is_address_or_localhost(host.hostname()) || self.origins.iter().any(names_host) {
            return Ok(());
        }
        let message = "this server listens only on loopback, and was not given that name; add it with --origin";
        Err(Failure(StatusCode::FORBIDDEN, Problem::new(Code::Denied, message)))
    }

    /// The CORS layer that lets the pages of [`Self::origins`] read responses.
    pub(super) fn cors(&self) -> CorsLayer {
        let options = self.clone();
        let is_allowed =
            move |origin: &HeaderValue, _: &Parts| origin.to_str().is_ok_and(|origin| options.allows_origin(origin));
        CorsLayer::new()
            .allow_origin(AllowOrigin::predicate(is_allowed))
            .allow_methods(AllowMethods::mirror_request())
            .allow_headers(AllowHeaders::mirror_request())
            .expose_headers([header::ACCEPT_RANGES, header::CONTENT_RANGE, header::ETAG])
    }

    fn allows_origin(&self, origin: &str) -> bool {
        self.origins.iter().any(|allowed| allowed.trim_end_matches('/').eq_ignore_ascii_case(origin))
    }
}

/// Where the listener that a request came to is. A host's own listener does not say.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Listening {
    OnLoopback,
    OnNetwork,
}

/// Whether a host is an address or `localhost`, which no other site can have as its name.
fn is_address_or_localhost(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost") || host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok()
}
