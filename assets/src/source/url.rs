//! What a `url` means: a path, or an http(s) URL, relative to the file that holds it.

use std::path::{MAIN_SEPARATOR, Path};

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
        let joined = Url::parse(base).and_then(|base| base.join(relative));
        let joined = joined.map_err(|error| refuse(format!("{relative:?} is not a URL: {error}")))?.to_string();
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

/// The same for the name of a file, in which `#`, `?` and `%` are only letters.
pub(crate) fn sibling(base: &str, name: &str) -> Result<String> {
    const SPECIAL: &percent_encoding::AsciiSet = &percent_encoding::CONTROLS.add(b'#').add(b'?').add(b'%').add(b':');
    if is_remote(base) && !is_remote(name) {
        return resolve(base, &percent_encoding::utf8_percent_encode(name, SPECIAL).to_string());
    }
    resolve(base, name)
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
            ("HTTP://other.example/a.spz", "http://other.example/a.spz"),
        ] {
            assert_eq!(resolve(BASE, relative).unwrap(), expected);
        }
        for local in ["file:///etc/passwd", "file:etc", "C:\\scans\\a.spz", "demo:/gallery.json", " FILE://a"] {
            assert_eq!(resolve(BASE, local).unwrap_err().code, Code::Refused, "{local}");
        }
        assert_eq!(sibling(BASE, "room #2.json").unwrap(), "https://example.org/tours/abbey/room%20%232.json");
    }

    #[test]
    fn a_stem_ignores_queries_and_escapes() {
        assert_eq!(stem("http://example.org/le%20hall.splat?v=1.2"), "le hall");
        assert_eq!(extension("http://example.org/le%20hall.SPLAT?v=1.2"), "splat");
        assert_eq!(stem("scans/abbey/world.json"), "abbey");
    }
}
