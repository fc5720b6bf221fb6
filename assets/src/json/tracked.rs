//! Deserialises JSON while tracking the path of each error and of each unknown key.
//!
//! A type is read through `erased_serde`. Its code is then compiled once, for text and for trees alike, and the
//! trackers' code is compiled once for all types.

use serde::de::{DeserializeOwned, Deserializer, Error};
use serde_json::Value;
use serde_path_to_error::{Path, Track};

/// An error, with the path of the value that caused it.
pub(crate) struct Located {
    pub path: Path,
    pub error: serde_json::Error,
}

/// A function that reads one value, and keeps it.
type Reader<'a> = &'a mut dyn FnMut(&mut dyn erased_serde::Deserializer<'_>) -> erased_serde::Result<()>;

/// Reads plain JSON, and passes the path of each key that `T` does not have to `unknown`.
pub(super) fn from_text<T: DeserializeOwned>(text: &[u8], unknown: &mut dyn FnMut(String)) -> Result<T, Located> {
    value_of(&mut |reader| read_text(text, unknown, reader))
}

/// Like [`from_text`], for JSON that has been parsed.
pub(crate) fn from_tree<T: DeserializeOwned>(tree: &Value, unknown: &mut dyn FnMut(String)) -> Result<T, Located> {
    value_of(&mut |reader| read_tree(tree, unknown, reader))
}

fn value_of<T: DeserializeOwned>(read: &mut dyn FnMut(Reader<'_>) -> Result<(), Located>) -> Result<T, Located> {
    let mut value = None;
    read(&mut |source| erased_serde::deserialize(source).map(|read| value = Some(read)))?;
    Ok(value.expect("the reader has succeeded"))
}

fn read_text(text: &[u8], unknown: &mut dyn FnMut(String), reader: Reader<'_>) -> Result<(), Located> {
    let mut parser = serde_json::Deserializer::from_slice(text);
    read_tracked(&mut parser, unknown, reader)?;
    parser.end().map_err(|error| Located { path: Track::new().path(), error })
}

fn read_tree(tree: &Value, unknown: &mut dyn FnMut(String), reader: Reader<'_>) -> Result<(), Located> {
    read_tracked(tree, unknown, reader)
}

fn read_tracked<'de>(
    source: impl Deserializer<'de>,
    unknown: &mut dyn FnMut(String),
    reader: Reader<'_>,
) -> Result<(), Located> {
    let mut note = |path: serde_ignored::Path<'_>| unknown(dotted(&path));
    let mut track = Track::new();
    let source =
        serde_path_to_error::Deserializer::new(serde_ignored::Deserializer::new(source, &mut note), &mut track);
    let result = reader(&mut <dyn erased_serde::Deserializer>::erase(source));
    // An erased error is only text, from which serde_json reads the line and the column back.
    result.map_err(|error| Located { path: track.path(), error: serde_json::Error::custom(error) })
}

/// A path in the form `a.b[2].c`.
pub(crate) fn dotted(path: &serde_ignored::Path<'_>) -> String {
    use serde_ignored::Path;
    match path {
        Path::Root => String::new(),
        Path::Seq { parent, index } => format!("{}[{index}]", dotted(parent)),
        Path::Map { parent, key } => format!("{}.{key}", dotted(parent)).trim_start_matches('.').to_owned(),
        Path::Some { parent } | Path::NewtypeStruct { parent } | Path::NewtypeVariant { parent } => dotted(parent),
    }
}
