//! Keeps the user names and passwords of URLs from being published.

use std::ops::Range;

use enfilade_messages::{Code, Problem, Result};
use url::Url;

use crate::source::Blob;

/// A URL on the network as it is published. Its user name, which may be a token, and its password are left out, with a warning.
pub(crate) fn without_password(url: &str) -> String {
    let Some(mut parsed) =
        Url::parse(url).ok().filter(|parsed| parsed.password().is_some() || !parsed.username().is_empty())
    else {
        return url.to_owned();
    };
    _ = parsed.set_password(None);
    _ = parsed.set_username("");
    let message = "its password is not published, so visitors cannot load it; copy it into the world's folder";
    tracing::warn!("{}", Problem::new(Code::Refused, message).in_file(&parsed).into_warning());
    parsed.into()
}

/// The text of a world's or a space's file, without the user name and the password of any URL in it, such as a link's.
pub(crate) fn without_passwords(mut text: String, file_name: &str) -> String {
    let found = user_info_in(text.as_bytes());
    if !found.is_empty() {
        let message = "the user names and passwords of the URLs in it are not published";
        tracing::warn!("{}", Problem::new(Code::Refused, message).in_file(file_name).into_warning());
    }
    for range in found.into_iter().rev() {
        text.replace_range(range, "");
    }
    text
}

/// Fails if a file that is published as it is, such as a model or a script, has a URL with a user name or a password in it.
pub(super) fn refuse_if_has_password(file: &Blob) -> Result<()> {
    if !can_name_urls(&file.head(1024)?) || user_info_in(&file.read_all()?).is_empty() {
        return Ok(());
    }
    let message = "it has a URL with a password or a user name, so it is not published; \
                   copy what that names into the world's folder, or take the URL out";
    Err(Problem::new(Code::Refused, message).in_file(file.name()))
}

/// Whether a file that begins so is text or a binary model. Other files are not searched, since they may be very large.
fn can_name_urls(head: &[u8]) -> bool {
    let is_binary = head.iter().any(|&byte| byte < b'\t') || head.starts_with(b"ply");
    !is_binary || head.starts_with(b"glTF") || head.starts_with(b"Kaydara FBX")
}

/// Where the http and https URLs in a file have a user name or a password, in order. Each range ends with its `@`.
fn user_info_in(bytes: &[u8]) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    // JSON may escape its slashes.
    for separator in [&b"://"[..], br":\/\/"] {
        for at in memchr::memmem::find_iter(bytes, separator) {
            let has_scheme =
                |scheme: &[u8]| at >= scheme.len() && bytes[at - scheme.len()..at].eq_ignore_ascii_case(scheme);
            let start = at + separator.len();
            if has_scheme(b"http") || has_scheme(b"https") {
                found.extend(user_info_length(&bytes[start..]).map(|length| start..start + length));
            }
        }
    }
    found.sort_by_key(|range| range.start);
    found
}

/// The length of the user name, the password and the `@` that some text begins with, if it does.
fn user_info_length(text: &[u8]) -> Option<usize> {
    const MAX_AUTHORITY: usize = 4096;
    let ends_url = |byte: &u8| *byte <= b' ' || br#"/\?#"<>"#.contains(byte);
    let authority = text[..text.len().min(MAX_AUTHORITY)].split(ends_url).next()?;
    // Punctuation may be part of a password. After a host or its port, it ends a URL in a script or a sentence.
    let before_punctuation = authority.split(|byte| b"'`,;|()[]{}".contains(byte)).next()?;
    let after_colon = before_punctuation.splitn(2, |&byte| byte == b':').nth(1);
    let is_in_password = after_colon.is_some_and(|rest| rest.is_empty() || !rest.iter().all(u8::is_ascii_digit));
    let end = memchr::memrchr(b'@', before_punctuation);
    end.or_else(|| memchr::memchr(b'@', authority).filter(|_| is_in_password)).map(|at| at + 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_comes_before_a_host_is_a_password() {
        for (text, published) in [
            ("map_Kd https://ann:pw@a.example/a.png", "map_Kd https://a.example/a.png"),
            (r#""HTTP:\/\/token@a.example""#, r#""HTTP:\/\/a.example""#),
            ("'https://ann:it's,é@a.example','b@c'", "'https://a.example','b@c'"),
            ("http://ann@mail.example:pw@a.example http://b:c@d", "http://a.example http://d"),
        ] {
            assert_eq!(without_passwords(text.to_owned(), "a"), published);
        }
        for text in [
            "https://a.example/@ann",
            r#""https://a.example","by":"ann@a.example""#,
            "{'https://a.example','ann@a.example'}",
            "{[[https://a.example:8080]],'ann@a.example'}",
            "ssh://git@a.example",
            "://@",
        ] {
            assert_eq!(user_info_in(text.as_bytes()), [], "{text}");
        }
    }
}
