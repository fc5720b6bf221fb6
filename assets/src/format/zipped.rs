//! Finds the capture among the files of a zip.

use enfilade_messages::{Code, Problem, Result};

use super::{extensions, is_sparse_cloud};
use crate::source::{Archive, extension};

/// The URL of the one capture in a zip.
pub fn capture_in(archive: &Archive) -> Result<&str> {
    let is_junk = |url: &str| archive.path_of(url).split('/').any(|part| part.starts_with('.') || part == "__MACOSX");
    let files = || archive.urls().iter().map(String::as_str).filter(|url| !url.ends_with('/') && !is_junk(url));
    let indexes: Vec<&str> = files().filter(|url| url.ends_with("/lod-meta.json")).collect();
    // An LCC file is picked out only so that the user can be told how to convert it.
    let is_named_so = |url: &str| extensions().chain(["lcc"]).any(|known| known == extension(url));
    let mut named: Vec<&str> = files().filter(|url| url.ends_with("/meta.json") || is_named_so(url)).collect();
    // A trainer's output folder also holds the point cloud that it started from.
    let is_trained = |url: &&str| !url.rsplit('/').next().is_some_and(is_sparse_cloud);
    if named.iter().any(is_trained) {
        named.retain(is_trained);
    }
    let any: Vec<&str> = files().collect();
    match (indexes.as_slice(), named.as_slice(), any.as_slice()) {
        ([only], ..) | ([], [only], _) | ([], [], [only]) => Ok(only),
        ([], [], _) => Err(Problem::new(Code::NotACapture, "the zip holds no capture")),
        _ => {
            let some: Vec<&str> = named.iter().take(4).map(|url| archive.path_of(url)).collect();
            let message = format!("the zip holds several captures ({}); unpack it and open one", some.join(", "));
            Err(Problem::new(Code::NotACapture, message))
        }
    }
}
