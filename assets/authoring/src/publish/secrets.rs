//! Keeps the secrets in URLs from being published. A secret is a user name, which may be a token; a password; or a
//! signature that opens more than its own file. A signature for one file is published, since visitors need it.

use std::ops::Range;

use base64::Engine;
use enfilade_assets::source::Blob;
use enfilade_messages::{Code, Problem, Result};
use url::Url;

/// A URL on the network as it is published. Its secrets are left out, with a warning.
pub(crate) fn url_without_secrets(url: &str) -> String {
    let Ok(original) = Url::parse(url) else { return url.to_owned() };
    let mut published = original.clone();
    _ = published.set_password(None);
    _ = published.set_username("");
    if published.query().is_some_and(signs_other_files) {
        published.set_query(None);
    }
    if published == original {
        return url.to_owned();
    }
    let message = "its user name, password or signature for a whole folder is not published, so visitors cannot load it; \
                   copy it into the world's folder";
    tracing::warn!("{}", Problem::new(Code::Refused, message).in_file(&published).into_warning());
    published.into()
}

/// The text of a world's or a space's file, without the secrets of any URL in it, such as a link's.
pub(crate) fn text_without_secrets(mut text: String, file_name: &str) -> String {
    let found = secrets_in(text.as_bytes());
    if !found.is_empty() {
        let message = "the user names, passwords and folders' signatures of the URLs in it are not published";
        tracing::warn!("{}", Problem::new(Code::Refused, message).in_file(file_name).into_warning());
    }
    for range in found.into_iter().rev() {
        text.replace_range(range, "");
    }
    text
}

/// Fails if a file that is published as it is, such as a model or a script, has a URL with a secret in it.
pub(super) fn refuse_if_has_secret(file: &Blob) -> Result<()> {
    if !can_name_urls(&file.head(1024)?) || secrets_in(&file.read_all()?).is_empty() {
        return Ok(());
    }
    let message = "it has a URL with a password, a user name or a folder's signature, so it is not published; \
                   copy what that names into the world's folder, or take the URL out";
    Err(Problem::new(Code::Refused, message).in_file(file.name()))
}

/// Whether a file that begins so is text or a binary model. Other files are not searched, since they may be very large.
fn can_name_urls(head: &[u8]) -> bool {
    let is_binary = head.iter().any(|&byte| byte < b'\t') || head.starts_with(b"ply");
    !is_binary || head.starts_with(b"glTF") || head.starts_with(b"Kaydara FBX")
}

/// Where the http and https URLs in a file have secrets, in order. Each range ends with an `@` or begins with a `?`.
fn secrets_in(bytes: &[u8]) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    // JSON may escape its slashes.
    for separator in [&b"://"[..], br":\/\/"] {
        for at in memchr::memmem::find_iter(bytes, separator) {
            let before = bytes[at.saturating_sub("\"https".len())..at].to_ascii_lowercase();
            let Some(before_url) = before.strip_suffix(b"https").or(before.strip_suffix(b"http")) else { continue };
            let start = at + separator.len();
            let is_in_double_quotes = before_url.ends_with(b"\"");
            let length = user_info_length(&bytes[start..], is_in_double_quotes);
            found.extend(length.map(|length| start..start + length));
            found.extend(folder_signature_in(bytes, start + length.unwrap_or(0), is_in_double_quotes));
        }
    }
    found.sort_by_key(|range| range.start);
    // One URL may be inside another's query.
    found.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    found
}

/// Where the URL whose host begins at `host` has a query that signs other files, if it does.
fn folder_signature_in(bytes: &[u8], host: usize, is_in_double_quotes: bool) -> Option<Range<usize>> {
    const MAX_URL: usize = 8192;
    let text = &bytes[host..bytes.len().min(host + MAX_URL)];
    let ends_url = |&at: &usize| match text[at] {
        // JSON may escape a slash, and an ampersand by its number.
        b'\\' => !matches!(text.get(at + 1), Some(b'/' | b'u')),
        b'\'' | b'`' => !is_in_double_quotes,
        byte => byte <= b' ' || b"#\"<>".contains(&byte),
    };
    let end = (0..text.len()).find(ends_url).unwrap_or(text.len());
    let mark = memchr::memchr(b'?', &text[..end])?;
    let query = str::from_utf8(&text[mark + 1..end]).ok()?.replace("\\u0026", "&");
    signs_other_files(&query).then_some(host + mark..host + end)
}

/// Whether a query has a signature for more than one file: Azure's for a container, a directory or an account, Google
/// Cloud CDN's for a prefix, or a CloudFront policy with a wildcard.
fn signs_other_files(query: &str) -> bool {
    let pairs = Vec::from_iter(url::form_urlencoded::parse(query.as_bytes()));
    let value_of = |name: &str| pairs.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| &**value);
    if value_of("sig").is_some() {
        matches!(value_of("sr"), Some("c" | "d" | "s")) || value_of("srt").is_some()
    } else {
        value_of("signature").is_some() && (value_of("urlprefix").is_some() || value_of("policy").is_some_and(is_wide))
    }
}

/// Whether a CloudFront policy has a wildcard, or names no resource and so covers them all.
fn is_wide(policy: &str) -> bool {
    let standard = policy.replace('-', "+").replace('_', "=").replace('~', "/");
    let Ok(decoded) = base64::prelude::BASE64_STANDARD.decode(standard) else { return true };
    decoded.contains(&b'*') || memchr::memmem::find(&decoded, b"Resource").is_none()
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
    fn a_signature_is_a_secret_only_if_it_opens_other_files() {
        let policy = |resource: &str| {
            let encoded = base64::prelude::BASE64_STANDARD.encode(format!(r#"{{"Resource":"{resource}"}}"#));
            format!("Policy={}&Signature=a", encoded.replace('+', "-").replace('=', "_").replace('/', "~"))
        };
        let file = "https://a.example/w/a.png";
        let wide = policy("https://a.example/w/*");
        for query in ["sr=c&sig=a", "srt=co&sig=a", "URLPrefix=a&Signature=a", "sr=d&sig=a&to=http://b@c", &wide] {
            assert_eq!(url_without_secrets(&format!("{file}?{query}")), file);
            assert_eq!(text_without_secrets(format!("['{file}?{query}']"), "a"), format!("['{file}']"));
        }
        let quoted = r#""https://a.example/o'brien.png?sr=c&sig=a""#;
        assert_eq!(text_without_secrets(quoted.to_owned(), "a"), r#""https://a.example/o'brien.png""#);
        for query in ["sr=b&sig=a", "sr=c", "X-Amz-Signature=a", "Expires=1&Signature=a", &policy(file)] {
            let url = format!("{file}?{query}");
            assert_eq!(url_without_secrets(&url), url);
            assert_eq!(secrets_in(url.as_bytes()), []);
        }
    }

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
            assert_eq!(text_without_secrets(text.to_owned(), "a"), published);
        }
        for text in [
            "https://a.example/@ann",
            r#""https://a.example","by":"ann@a.example""#,
            "{'https://a.example','ann@a.example'}",
            "{[[https://a.example:8080]],'ann@a.example'}",
            "ssh://git@a.example",
            "://@",
        ] {
            assert_eq!(secrets_in(text.as_bytes()), [], "{text}");
        }
    }
}
