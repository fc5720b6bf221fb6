//! [`Problem`], the error and warning type: what went wrong, where, and what to do about it, under a stable code.

use std::fmt;

use derive_setters::Setters;
use serde::{Deserialize, Serialize};

/// The result of anything that bad input can make fail.
pub type Result<T, E = Problem> = std::result::Result<T, E>;

/// A fault in a user's input or surroundings. Displays as `error[E103]: file: field: message`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
#[doc(alias = "Error")]
pub struct Problem {
    /// The kind of problem.
    pub code: Code,
    /// Whether the problem is an error or a warning.
    pub severity: Severity,
    /// The file at fault; empty if there is none.
    pub file: String,
    /// The field at fault, such as `baseLayer.colliders[2].url`; empty if there is none.
    pub path: String,
    /// The cause, and the fix where one is known.
    pub message: String,
}

impl Problem {
    /// A problem with its code's usual severity, and no location yet.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        let severity = if code.as_str().starts_with('W') { Severity::Warning } else { Severity::Error };
        Self { code, severity, file: String::new(), path: String::new(), message: without_secrets(&message.into()) }
    }

    /// Names the file at fault, unless a more exact one is already named.
    #[must_use]
    pub fn in_file(mut self, file: impl fmt::Display) -> Self {
        if self.file.is_empty() {
            self.file = file_without_secrets(&file.to_string());
        }
        self
    }

    /// Names the field at fault.
    #[must_use]
    pub fn at(mut self, path: impl Into<String>) -> Self {
        self.path = path.into();
        self
    }

    /// Downgrades the problem to a warning, for when the work can go on without what failed.
    #[must_use]
    #[doc(hidden)]
    pub fn into_warning(self) -> Self {
        Self { severity: Severity::Warning, ..self }
    }

    /// Whether the problem stops the work.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}[{}]: ", if self.is_error() { "error" } else { "warning" }, self.code)?;
        for location in [&self.file, &self.path].into_iter().filter(|part| !part.is_empty()) {
            write_escaped(f, location)?;
            f.write_str(": ")?;
        }
        write_escaped(f, &self.message)
    }
}

/// Removes the credentials, query and fragment from each URL in a text, since any of them may grant access.
#[doc(hidden)]
pub fn without_secrets(text: &str) -> String {
    let mut clean = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("://") {
        // A URL between quotes may have spaces.
        let is_quoted = before.trim_end_matches(char::is_alphabetic).ends_with('"');
        let ends: &[char] = if is_quoted { &['"', '\n'] } else { &[' ', '"', '\n'] };
        let (url, after) = after.split_at(after.find(ends).unwrap_or(after.len()));
        clean.extend([before, "://", &public_part(url)]);
        rest = after;
    }
    clean + rest
}

/// Removes the secrets from the name of a file. If that is a URL, it is one to its end, whatever spaces it has.
fn file_without_secrets(name: &str) -> String {
    match name.split_once("://") {
        Some((scheme, url)) if scheme.chars().all(char::is_alphabetic) => format!("{scheme}://{}", public_part(url)),
        _ => without_secrets(name),
    }
}

/// What may be shown of the part of a URL that follows `://`.
fn public_part(url: &str) -> String {
    let authority = url.split(['/', '?', '#']).next().unwrap_or(url);
    let host = authority.rsplit(['@', ']']).next().unwrap_or(authority);
    // What follows a colon and is no port is the start of a password, which has an unescaped `/`, `?` or `#`.
    let is_cut_short = host.split_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_err());
    let searched = if is_cut_short { url } else { authority };
    let url = searched.rfind('@').map_or(url, |at| &url[at + 1..]);
    let url = url.split_once('#').map_or(url, |(url, _)| url);
    url.split_once('?').map_or_else(|| url.to_owned(), |(url, _)| format!("{url}?…"))
}

/// Writes text with its control characters escaped. Problems quote files, whose control characters must not reach a
/// terminal.
fn write_escaped(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    text.chars().try_for_each(|c| if c.is_control() { write!(f, "{}", c.escape_default()) } else { write!(f, "{c}") })
}

/// How much a [`Problem`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// The work goes on.
    Warning,
    /// The work cannot be done.
    Error,
}

macro_rules! codes {
    ($($(#[$doc:meta])* $name:ident = $text:literal,)*) => {
        /// The stable identifier of a kind of [`Problem`]. `docs/errors.md` explains each.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[non_exhaustive]
        pub enum Code {
            $($(#[$doc])* #[serde(rename = $text)] $name,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Self] = &[$(Self::$name),*];

            /// The code as users see it.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$name => $text,)*
                }
            }
        }
    };
}

codes! {
    /// The command line is wrong.
    Usage = "E001",
    /// A setting is wrong.
    Setting = "E002",
    /// A file cannot be read.
    Unreadable = "E100",
    /// A file is empty, or holds no usable splat.
    Empty = "E101",
    /// A file is not a capture at all.
    NotACapture = "E102",
    /// A file ends before its contents do.
    Truncated = "E103",
    /// A file contradicts its own format.
    Corrupt = "E104",
    /// A file is past a stated limit.
    TooLarge = "E105",
    /// A file would expand far beyond what real captures do.
    Bomb = "E106",
    /// A format, version or feature that is recognised but not read.
    Unsupported = "E107",
    /// A file cannot be written.
    Unwritable = "E108",
    /// A server has refused a request, or a file names something that it may not.
    Refused = "E109",
    /// A JSON file does not parse, or has a value of the wrong type.
    Syntax = "E200",
    /// A value is of the right type but impossible.
    Invalid = "E201",
    /// A layer, connector or waypoint is named that does not exist.
    Dangling = "E202",
    /// An edit would add something under a key that is in use.
    Taken = "E203",
    /// Two captures cannot be fitted together with confidence, or have no way through where they overlap.
    NoFit = "E204",
    /// A load made no progress for too long.
    Stalled = "E300",
    /// Work was abandoned because nobody wants it any more.
    Cancelled = "E301",
    /// An actor failed more often than its supervisor allows.
    Crashed = "E302",
    /// A strict run met a timeout, a restart that was not injected, or a fault that never fired.
    Strict = "E303",
    /// A fetch failed in a way that may be transient, so it is worth retrying.
    Interrupted = "E304",
    /// Visitors' progress cannot be loaded or saved.
    Store = "E305",
    /// The runtime has broken one of its own invariants.
    Broken = "E306",
    /// A log cannot be read or verified.
    BadLog = "E400",
    /// An asset differs from the one that a log was recorded with.
    AssetChanged = "E401",
    /// A replay did not match its log.
    Diverged = "E402",
    /// There is no usable graphics adapter.
    NoAdapter = "E500",
    /// The graphics device failed, or cannot do what was asked.
    Graphics = "E501",
    /// A window cannot be opened.
    NoWindow = "E502",
    /// ffmpeg is not installed, or has failed.
    Ffmpeg = "E503",
    /// A server cannot listen on an address.
    Listen = "E600",
    /// A shared world's server cannot be reached, or has been lost.
    Unreachable = "E601",
    /// A server has turned a client or a request away.
    Denied = "E602",
    /// A script or another component has failed, and has been switched off.
    Script = "E700",
    /// A script has run for too long, or taken too much memory.
    Runaway = "E701",
    /// Splats with non-finite values were left out.
    Dropped = "W100",
    /// A conversion cannot keep everything.
    Lossy = "W101",
    /// A key is not one that Enfilade reads.
    UnknownKey = "W200",
    /// A link back is not the inverse of the outward link.
    Mismatched = "W201",
    /// A seamless link changes scale or tilts.
    Distorting = "W202",
    /// A link's `url` is not used, because the world has another map under its `spaceId`.
    Shadowed = "W203",
    /// A capture has changed since a link to it was made.
    Rescanned = "W204",
    /// A capture was implausible in metres, so its scale was estimated.
    Rescaled = "W300",
    /// A capture has no floor with headroom.
    NowhereToStand = "W301",
    /// A spawn is beyond every collider, so visitors will fall.
    SpawnOverNothing = "W302",
    /// A spawn or a waypoint is inside a wall.
    InsideWall = "W303",
    /// A door or a waypoint cannot be walked to.
    OutOfReach = "W304",
    /// Detection is not sure which way is up in a capture.
    UpInDoubt = "W305",
    /// Detection is not sure of a capture's scale.
    ScaleInDoubt = "W306",
    /// A world has placed something in a bare capture, whose frame depends on detection.
    Unpinned = "W307",
    /// An object or a picture is shown without some part of it.
    Degraded = "W400",
}

impl Code {
    /// Whether the problem may be transient, so that a retry could help. A damaged file, for example, is not transient.
    #[doc(alias = "is_transient")]
    pub fn may_pass(self) -> bool {
        matches!(self, Self::Stalled | Self::Interrupted | Self::Crashed)
    }

    /// Whether a file was read but did not decode, as happens when its bytes are damaged.
    #[doc(hidden)]
    pub fn is_damage(self) -> bool {
        matches!(self, Self::Empty | Self::NotACapture | Self::Truncated | Self::Corrupt | Self::Syntax)
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_innermost_file_is_the_one_named() {
        let problem = Problem::new(Code::Truncated, "it ends early").in_file("sh0.webp").in_file("meta.json");
        assert_eq!(problem.to_string(), "error[E103]: sh0.webp: it ends early");
    }

    #[test]
    fn a_url_loses_its_password_and_its_query() {
        let problem = Problem::new(Code::Refused, r#"it names "https://a.example/@b?sig=1" and http://c.example"#);
        assert_eq!(
            problem.in_file("http://ann:hunter@2@host:80/a.spz?X-Amz-Signature=s").to_string(),
            r#"error[E109]: http://host:80/a.spz?…: it names "https://a.example/@b?…" and http://c.example"#
        );
    }

    #[test]
    fn a_url_that_is_not_escaped_loses_them_too() {
        for (url, shown) in [
            ("https://a.example/my scan.ply?sig=s", "https://a.example/my scan.ply?…"),
            ("https://ann:a b@a.example/a.ply", "https://a.example/a.ply"),
            ("https://ann:a/b#c?d@a.example/a.ply", "https://a.example/a.ply"),
            ("https://[::1]:80/@ann/a.ply", "https://[::1]:80/@ann/a.ply"),
        ] {
            let problem = Problem::new(Code::Refused, format!("it names {url:?} too")).in_file(url);
            assert_eq!(problem.file, shown);
            assert_eq!(problem.message, format!("it names {shown:?} too"));
        }
    }

    #[test]
    fn control_characters_stay_text() {
        let problem = Problem::new(Code::UnknownKey, "\u{1b}[2J").in_file("a\nb").at("é");
        assert_eq!(problem.to_string(), r"warning[W200]: a\nb: é: \u{1b}[2J");
    }
}
