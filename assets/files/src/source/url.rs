//! Resolves and takes apart a `url`, which is a path or an http(s) URL, relative to the file that holds it.

use std::path::{MAIN_SEPARATOR, Path};

use enfilade_messages::atlas::REFERRER_FRAGMENT;
use enfilade_messages::{Code, Problem, Result};
use percent_encoding::percent_decode_str;
use url::Url;

/// The files that stand for their folders.
pub(super) const INDEX_FILES: [&str; 3] = ["world.json", "lod-meta.json", "meta.json"];

/// Whether `url` is fetched from the network.
pub fn is_remote(url: &str) -> bool {
    url.split_once("://").is_some_and(|(scheme, _)| ["http", "https"].contains(&&*scheme.to_ascii_lowercase()))
}

/// The URL that `relative` means when it is written in the file at `base`. Either slash separates folders. A file
/// from the network can name only others there.
pub fn resolve(base: &str, relative: &str) -> Result<String> {
    if is_remote(base) {
        let refuse = |message| Problem::new(Code::Refused, message).in_file(base);
        let not_a_url = |error| refuse(format!("{relative:?} is not a URL: {error}"));
        let referrer = Url::parse(base).map_err(not_a_url)?;
        let mut joined = referrer.join(relative).map_err(not_a_url)?;
        let mut mark = String::new();
        // A URL on another host is marked with the host that named it, in place of any fragment of its own.
        if joined.host() != referrer.host() {
            joined.set_fragment(None);
            mark = format!("{REFERRER_FRAGMENT}{}", referrer.host_str().unwrap_or_default());
        }
        let joined = format!("{joined}{mark}");
        let message =
            format!("it came from the network, so it cannot name {relative:?}; use a relative or http(s) URL");
        return if is_remote(&joined) { Ok(joined) } else { Err(refuse(message)) };
    }
    if relative.contains("://") {
        return Ok(relative.to_owned());
    }
    let relative = relative.replace('\\', "/");
    let folder = Path::new(base).parent().unwrap_or(Path::new(""));
    Ok(folder.join(relative.trim_start_matches("./")).to_string_lossy().replace(MAIN_SEPARATOR, "/"))
}

/// Resolves a plain file name as [`resolve`] does a URL. In the name, `#`, `?` and `%` are ordinary characters.
pub fn sibling(base: &str, name: &str) -> Result<String> {
    const SPECIAL: &percent_encoding::AsciiSet = &percent_encoding::CONTROLS.add(b'#').add(b'?').add(b'%').add(b':');
    if is_remote(base) && !is_remote(name) {
        return resolve(base, &percent_encoding::utf8_percent_encode(name, SPECIAL).to_string());
    }
    resolve(base, name)
}

/// Whether the path of an http(s) URL ends with a slash.
pub fn is_folder(url: &str) -> bool {
    path_of(url).ends_with('/')
}

/// The world file in the folder at an http(s) URL. It keeps the query, which may sign the whole folder.
pub fn world_file_in(folder: &str) -> String {
    let (path, rest) = folder.split_at(folder.find(['?', '#']).unwrap_or(folder.len()));
    format!("{}/world.json{rest}", path.trim_end_matches('/'))
}

/// Strips the credentials from a URL, since they are renewed while the file stays the same. They are the password, and
/// the signatures of S3, Google Cloud Storage, CloudFront and Azure. The rest of the query is kept, because it may tell
/// one file from another.
pub fn unsigned(url: &str) -> String {
    const PREFIXES: [&str; 2] = ["x-amz-", "x-goog-"];
    const SIGNATURES: [&str; 2] = ["signature", "sig"];
    const SIGNED_TERMS: [&str; 19] = [
        "awsaccesskeyid",
        "googleaccessid",
        "expires",
        "key-pair-id",
        "policy",
        "se",
        "si",
        "sip",
        "ske",
        "skoid",
        "sks",
        "skt",
        "sktid",
        "skv",
        "sp",
        "spr",
        "sr",
        "st",
        "sv",
    ];
    let Some(mut parsed) = Url::parse(url).ok().filter(|_| is_remote(url)) else { return url.to_owned() };
    let query = parsed.query().unwrap_or_default().to_owned();
    let name_of = |pair: &str| pair.split('=').next().unwrap_or_default().to_ascii_lowercase();
    let is_signed = query.split('&').any(|pair| SIGNATURES.contains(&&*name_of(pair)));
    let is_kept = |pair: &&str| {
        let name = name_of(pair);
        let is_term = is_signed && SIGNATURES.iter().chain(&SIGNED_TERMS).any(|term| name == *term);
        !is_term && !PREFIXES.iter().any(|prefix| name.starts_with(prefix))
    };
    let kept = Vec::from_iter(query.split('&').filter(is_kept)).join("&");
    parsed.set_query(Some(&*kept).filter(|kept| !kept.is_empty()));
    parsed.set_fragment(None);
    _ = parsed.set_password(None);
    parsed.into()
}

/// A file's name without its extension; for a world's `world.json` or a loose SOG's index, its folder's name.
pub fn stem(url: &str) -> String {
    let path = path_of(url);
    let path = Path::new(&path);
    let is_index = path.file_name().is_some_and(|name| INDEX_FILES.iter().any(|index| name == *index));
    let folder = path.parent().and_then(Path::file_name).filter(|_| is_index);
    folder.or(path.file_stem()).map_or("space".into(), |stem| stem.to_string_lossy().into_owned())
}

/// The extension of the file at `url`, in lower case.
pub fn extension(url: &str) -> String {
    Path::new(&path_of(url)).extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// A URL without its host, its query and its escapes.
fn path_of(url: &str) -> String {
    let parsed = Url::parse(url).ok().filter(|_| is_remote(url));
    parsed.map_or(url.to_owned(), |url| percent_decode_str(url.path()).decode_utf8_lossy().into_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    const BASE: &str = "https://example.org/tours/abbey/hall.json?key=1";

    #[test]
    fn a_file_from_the_network_names_only_others_there() {
        for (relative, expected) in [
            ("sol été.obj", "https://example.org/tours/abbey/sol%20%C3%A9t%C3%A9.obj"),
            ("..\\garden.spz", "https://example.org/tours/garden.spz"),
            ("/etc/passwd", "https://example.org/etc/passwd"),
            ("../../../../etc/passwd", "https://example.org/etc/passwd"),
            ("demo", "https://example.org/tours/abbey/demo"),
            ("HTTP://other.example/a.spz", "http://other.example/a.spz#named-by=example.org"),
            ("//127.0.0.1/a.spz#named-by=localhost", "https://127.0.0.1/a.spz#named-by=example.org"),
        ] {
            assert_eq!(resolve(BASE, relative).unwrap(), expected);
        }
        for local in ["file:///etc/passwd", "file:etc", "C:\\scans\\a.spz", "demo:/gallery.json", " FILE://a"] {
            assert_eq!(resolve(BASE, local).unwrap_err().code, Code::Refused, "{local}");
        }
        assert_eq!(sibling(BASE, "room #2.json").unwrap(), "https://example.org/tours/abbey/room%20%232.json");
    }

    #[test]
    fn a_renewed_signature_names_the_same_file() {
        for (url, expected) in [
            ("https://a.example/w?versionId=2&X-Amz-Date=1&X-Amz-Signature=s", "https://a.example/w?versionId=2"),
            ("https://a.example/w?Expires=1&Signature=s&Key-Pair-Id=k", "https://a.example/w"),
            ("https://ann:secret@a.example/w?sv=1&sp=r&se=2&sig=s", "https://ann@a.example/w"),
            ("https://a.example/get?sp=3&id=7", "https://a.example/get?sp=3&id=7"),
            ("scans/what?.ply", "scans/what?.ply"),
        ] {
            assert_eq!(unsigned(url), expected);
        }
    }

    #[test]
    fn a_stem_ignores_queries_and_escapes() {
        assert_eq!(stem("http://example.org/le%20hall.splat?v=1.2"), "le hall");
        assert_eq!(extension("http://example.org/le%20hall.SPLAT?v=1.2"), "splat");
        assert_eq!(stem("scans/abbey/world.json"), "abbey");
    }
}
