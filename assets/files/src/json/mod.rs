//! Parses JSON as people save and type it: with a byte-order mark, comments or trailing commas.

mod comments;
mod cursor;
mod deserializer;
mod messages;
mod node;
mod path;
mod repeated_keys;
#[cfg(test)]
mod tests;

use enfilade_messages::definition::Settings;
use enfilade_messages::{Code, Problem, Result};
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_json::value::RawValue;

use self::comments::without_comments;
pub use self::comments::{as_jsonc, is_blank};
use self::cursor::{Cursor, OnUnknownKey};
pub use self::messages::{change, edit, event};
use self::node::Node;
pub use self::path::{Path, Segment};
pub use self::repeated_keys::repeated_keys;
use crate::limits;
use crate::parse::suggest;
use crate::source::Blob;

/// Text from bytes: UTF-8, or UTF-16 with a byte-order mark.
pub fn text(bytes: &[u8]) -> Result<String> {
    let invalid = || Problem::new(Code::Syntax, "it is not valid UTF-8; save it as UTF-8");
    crate::text::strict(bytes).map(String::from).ok_or_else(invalid)
}

/// Reads a JSON file, ignoring the keys that `T` does not have.
pub fn read<T: DeserializeOwned>(file: &Blob) -> Result<T> {
    parse(&text_of(file)?).map_err(|problem| problem.in_file(file.name()))
}

/// Reads a JSON file, and passes the path of each key that `T` does not have to `unknown`.
pub fn read_noting<T: DeserializeOwned>(file: &Blob, unknown: &mut dyn FnMut(String)) -> Result<T> {
    parse_noting(&text_of(file)?, unknown).map_err(|problem| problem.in_file(file.name()))
}

fn text_of(file: &Blob) -> Result<String> {
    text(&bytes_of(file)?).map_err(|problem| problem.in_file(file.name()))
}

/// Reads a file that is no larger than JSON may be.
pub fn bytes_of(file: &Blob) -> Result<Vec<u8>> {
    limits::file_size(file.size(), limits::MAX_JSON_BYTES, "JSON")
        .and_then(|()| file.read_all())
        .map_err(|problem| problem.in_file(file.name()))
}

/// Reads the text of a space file or a world file.
pub fn definition_text(file: &Blob) -> Result<String> {
    limits::file_size(file.size(), limits::MAX_SPACE_BYTES, "a space file or a world file")?;
    text(&file.read_all()?)
}

/// Parses JSON. Keys that `T` does not have are ignored.
pub fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    parse_noting(text, &mut |_| {})
}

/// Like [`parse`] for a `Value`, but faster.
pub fn tree(text: &str) -> Result<Value> {
    serde_json::from_slice(&without_comments(text)).map_err(|error| syntax_problem(&error, text))
}

fn parse_noting<T: DeserializeOwned>(text: &str, unknown: &mut dyn FnMut(String)) -> Result<T> {
    let plain = without_comments(text);
    let root = root_of(&plain, text)?;
    let mut on_unknown_key = |path: Path, _| unknown(path.to_string());
    let mut cursor = Cursor::new(root, &mut on_unknown_key);
    T::deserialize(&mut cursor).map_err(|error| type_problem(&error, &cursor, &plain))
}

/// Checks the syntax of `plain`, which is `text` without its comments.
fn root_of<'a>(plain: &'a [u8], text: &str) -> Result<Node<'a>> {
    serde_json::from_slice::<&RawValue>(plain).map(Node::Text).map_err(|error| syntax_problem(&error, text))
}

/// An error, with the path of the value that caused it.
pub struct Located {
    pub path: Path,
    pub error: serde_json::Error,
}

impl From<Located> for Problem {
    fn from(Located { path, error }: Located) -> Self {
        Self::new(Code::Syntax, error.to_string()).at(path.to_string())
    }
}

/// Reads a type from JSON that has been parsed. Keys that `T` does not have are ignored.
pub fn from_tree<T: DeserializeOwned>(tree: &Value) -> Result<T> {
    Ok(from_tree_noting(tree, &mut |_, _| {})?)
}

pub fn from_tree_noting<T: DeserializeOwned>(tree: &Value, on_unknown_key: OnUnknownKey<'_>) -> Result<T, Located> {
    let mut cursor = Cursor::new(Node::Tree(tree), on_unknown_key);
    T::deserialize(&mut cursor).map_err(|error| Located { path: cursor.path(), error })
}

/// Reads the keys of an object or a component, and adds to `notes` a warning for each that `T` does not have.
pub fn settings<T: DeserializeOwned>(settings: Settings, notes: &mut Vec<Problem>) -> Result<T> {
    let mut note = |path, fields| notes.push(unknown_setting(&path, fields));
    Ok(from_tree_noting(&Value::Object(settings), &mut note)?)
}

fn unknown_setting(path: &Path, fields: &[&str]) -> Problem {
    let advice = match &path.0[..] {
        [Segment::Key(key)] if ["position", "rotation", "scale"].contains(&key.as_str()) => {
            "it belongs in the object's \"transform\"".into()
        }
        [.., Segment::Key(key)] => suggest(key, fields.iter().copied()),
        _ => "check its spelling".into(),
    };
    Problem::new(Code::UnknownKey, format!("this key is ignored; {advice}")).at(path.to_string())
}

/// Makes a problem of an error about the value that a cursor is on, with that value's line and column in `plain`.
fn type_problem(error: &serde_json::Error, cursor: &Cursor<'_, '_>, plain: &[u8]) -> Problem {
    let position = position_of(cursor.node(), plain);
    // An error from parsing the value itself has a position within that value, which would mislead.
    let message = error.to_string();
    let message = message.trim_end_matches(&format!(" at line {} column {}", error.line(), error.column()));
    Problem::new(Code::Syntax, format!("{message} at {position}")).at(cursor.path().to_string())
}

/// Says at which line and column of `plain` a value begins.
fn position_of(node: Node<'_>, plain: &[u8]) -> String {
    let offset = match node {
        Node::Text(value) => value.get().as_ptr().addr() - plain.as_ptr().addr(),
        Node::Tree(_) => 0,
    };
    let mut lines = plain[..offset].split(|&byte| byte == b'\n');
    let line = lines.clone().count();
    let column = lines.next_back().map_or(0, <[u8]>::len) + 1;
    format!("line {line} column {column}")
}

/// Makes a problem of the parser's error, and adds the cause if that is a slip typical of word processors or Windows
/// paths.
fn syntax_problem(error: &serde_json::Error, text: &str) -> Problem {
    let line = text.split('\n').nth(error.line().saturating_sub(1)).unwrap_or_default();
    let (before, from) = line.split_at(line.floor_char_boundary(error.column().saturating_sub(1)));
    let advice = match from.chars().next() {
        _ if before.ends_with('\\') => "; write a path with /, or double each backslash",
        Some('“' | '”' | '‘' | '’' | '„' | '«' | '\'') => "; JSON has only straight double quotes",
        Some(space) if space.is_whitespace() && !space.is_ascii() => "; there is a no-break space there, so retype it",
        _ => "",
    };
    Problem::new(Code::Syntax, format!("{error}{advice}"))
}
