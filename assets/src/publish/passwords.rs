//! Keeps the user names and passwords of URLs from being published.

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

/// Fails if a file that is published as it is, such as a model or a script, has a URL with a user name or a password in it.
pub(super) fn refuse_if_has_password(file: &Blob) -> Result<()> {
    if !can_name_urls(&file.head(1024)?) || !has_password(&file.read_all()?) {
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

fn has_password(bytes: &[u8]) -> bool {
    const MAX_USER_INFO: usize = 4096;
    // JSON may escape its slashes.
    [&b"://"[..], br":\/\/"].into_iter().any(|separator| {
        memchr::memmem::find_iter(bytes, separator).any(|at| {
            let ends_with =
                |scheme: &[u8]| at >= scheme.len() && bytes[at - scheme.len()..at].eq_ignore_ascii_case(scheme);
            let rest = bytes[at + separator.len()..].iter().take(MAX_USER_INFO);
            let mut authority = rest.take_while(|byte| byte.is_ascii_graphic() && !br#"/\?#"<>"#.contains(byte));
            (ends_with(b"http") || ends_with(b"https")) && authority.any(|&byte| byte == b'@')
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_comes_before_a_host_is_a_password() {
        for text in ["map_Kd https://ann:pw@a.example/a.png", r#""HTTP:\/\/token@a.example""#] {
            assert!(has_password(text.as_bytes()), "{text}");
        }
        for text in
            ["https://a.example/@ann", r#""https://a.example","by":"ann@a.example""#, "ssh://git@a.example", "://@"]
        {
            assert!(!has_password(text.as_bytes()), "{text}");
        }
    }
}
