//! Parses a server's URL, and builds the URLs of its routes.

use std::fmt;

use enfilade_messages::definition::Target;
use enfilade_messages::{Code, Problem, Result};
use percent_encoding::percent_decode_str;
use reqwest::Url;

/// A server's address, one of its rooms, and perhaps a token. `Display` leaves the token out.
#[derive(Clone, PartialEq, Eq)]
pub struct ServerUrl {
    /// The server's address, with the scheme `http` or `https` and a trailing slash.
    base: Url,
    /// The room's name; empty for the main room.
    pub room: String,
    /// An invitation, or the admin token.
    pub token: Option<String>,
}

impl ServerUrl {
    /// Parses a URL such as `https://tours.example/abbey?room=blue#token=…`. `ws` and `wss` mean the same as `http` and
    /// `https`, and the default scheme is `http`.
    pub fn parse(text: &str) -> Result<Self> {
        // Errors do not quote the text, since it may hold a token.
        let usage_error = |why: &dyn fmt::Display| {
            Problem::new(Code::Usage, format!("a server's URL is such as http://host:7420, but {why}"))
        };
        let (scheme, rest) = text.trim().split_once("://").unwrap_or(("http", text.trim()));
        let scheme = match &*scheme.to_ascii_lowercase() {
            "http" | "ws" => "http",
            "https" | "wss" => "https",
            _ => return Err(usage_error(&"this has another scheme")),
        };
        let mut base =
            Url::parse(&format!("{scheme}://{rest}")).map_err(|error| usage_error(&format!("this has an {error}")))?;
        if !base.username().is_empty() || base.password().is_some() {
            return Err(usage_error(&"this has a user's name in it; a token goes at its end, as #token=…"));
        }
        let field =
            |wanted: &str| base.query_pairs().find(|(name, _)| name == wanted).map(|(_, value)| value.into_owned());
        let token = base.fragment().and_then(|fragment| fragment.strip_prefix("token="));
        let token = token.map(|token| percent_decode_str(token).decode_utf8_lossy().into_owned()).or(field("token"));
        let room = field("room").unwrap_or_default();
        base.set_query(None);
        base.set_fragment(None);
        base.path_segments_mut().expect("it has a host").pop_if_empty().push("");
        Ok(Self { base, room, token })
    }

    /// A key that identifies the server, whatever the room. The port of a loopback address is left out, since a local
    /// server is often given any free port.
    #[doc(hidden)]
    pub fn site(&self) -> String {
        if self.is_loopback() { format!("localhost{}", self.base.path()) } else { self.base.to_string() }
    }

    /// Whether the server is on this machine.
    #[doc(hidden)]
    pub fn is_loopback(&self) -> bool {
        crate::web::is_loopback(&self.base)
    }

    /// The room's world.
    pub fn world(&self) -> Target {
        Target::new(self.route(&["world.json"]).as_str())
    }

    /// This URL's room and token, at the address of `other`.
    pub(super) fn moved_to(&self, other: &Self) -> Self {
        Self { base: other.base.clone(), ..self.clone() }
    }

    pub(super) fn base(&self) -> &str {
        self.base.as_str()
    }

    /// The URL of a path on the server, with the room as its query.
    pub(super) fn route(&self, segments: &[&str]) -> Url {
        let mut url = self.base.clone();
        url.path_segments_mut().expect("it has a host").pop_if_empty().extend(segments);
        if !self.room.is_empty() {
            url.query_pairs_mut().append_pair("room", &self.room);
        }
        url
    }
}

impl fmt::Display for ServerUrl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.route(&[]).as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_read_however_it_was_typed() {
        for (typed, world, token) in [
            (" localhost:7420\n", "http://localhost:7420/world.json", None),
            ("WSS://tours.example/a b/", "https://tours.example/a%20b/world.json", None),
            ("http://[::1]:80/abbey?room=blue#token=a+b%23", "http://[::1]/abbey/world.json?room=blue", Some("a+b#")),
            ("http://tours.example?token=abc", "http://tours.example/world.json", Some("abc")),
        ] {
            let url = ServerUrl::parse(typed).unwrap();
            assert_eq!((&*url.world().url, url.token.as_deref()), (world, token));
        }
        for typed in ["", "ftp://host#token=hush", "http://me:hush@host", "http://host:port#token=hush"] {
            assert!(ServerUrl::parse(typed).is_err_and(|problem| !problem.message.contains("hush")), "{typed}");
        }
    }
}
