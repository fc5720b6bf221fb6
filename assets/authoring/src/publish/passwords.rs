//! Keeps the user names and passwords of URLs from being published.

use std::ops::Range;

use enfilade_assets::source::Blob;
use enfilade_messages::{Code, Problem, Result};
use url::Url;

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
            let before = bytes[at.saturating_sub("\"https".len())..at].to_ascii_lowercase();
            let Some(before_url) = before.strip_suffix(b"https").or(before.strip_suffix(b"http")) else { continue };
            let start = at + separator.len();
            let length = user_info_length(&bytes[start..], before_url.ends_with(b"\""));
            found.extend(length.map(|length| start..start + length));
        }
    }
    found.sort_by_key(|range| range.start);
    found
}

/// The length of the user name, the password and the `@` that some text begins with, if it does.
fn user_info_length(text: &[u8], is_in_double_quotes: bool) -> Option<usize> {
    const MAX_AUTHORITY: usize = 4096;
    let text = &text[..text.len().min(MAX_AUTHORITY)];
    let ends_authority = |&at: &usize| match text[at] {
        // A backslash escapes an apostrophe in a script, and is itself escaped if that script is in JSON.
        b'\\' => text[at..].iter().find(|&&byte| byte != b'\\') != Some(&b'\''),
        // A password may have almost any punctuation, so only what plainly closes a string in a script ends the URL.
        b'\'' | b'`' | b']' => {
            let is_in_word = text[..at].ends_with(b"\\") || text.get(at + 1).is_some_and(u8::is_ascii_alphanumeric);
            !is_in_double_quotes && !is_in_word
        }
        byte => byte <= b' ' || br#"/?#"<>"#.contains(&byte),
    };
    let end = (0..text.len()).find(ends_authority).unwrap_or(text.len());
    memchr::memrchr(b'@', &text[..end]).map(|at| at + 1)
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
            (r#""https://o'brien:2024(a);p@ss,']!@a.example/""#, r#""https://a.example/""#),
            ("'https://ann:123;(a)@a.example'", "'https://a.example'"),
            (r"'https://o\'brien:it\\'-s@a.example'", "'https://a.example'"),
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
