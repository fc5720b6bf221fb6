//! Parses JSON as people save and type it: with a byte-order mark, comments or trailing commas.

mod tracked;

use enfilade_messages::definition::Settings;
use enfilade_messages::{Code, Problem, Result};
use serde::de::{self, DeserializeOwned, Visitor};

pub(crate) use self::tracked::{Located, dotted, from_tree};
use crate::limits;
use crate::parse::suggest;
use crate::source::Blob;

/// Text from bytes: UTF-8, or UTF-16 with a byte-order mark.
pub fn text(bytes: &[u8]) -> Result<String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        _ => Err(Problem::new(Code::Syntax, "it is not valid UTF-8; save it as UTF-8")),
    }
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
pub(crate) fn bytes_of(file: &Blob) -> Result<Vec<u8>> {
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

/// Like [`parse`], but over twice as fast for valid JSON. It costs more to compile, so it is only for the types of
/// documents that can be large.
pub(crate) fn parse_large<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_slice(&without_comments(text)).or_else(|_| parse(text))
}

fn parse_noting<T: DeserializeOwned>(text: &str, unknown: &mut dyn FnMut(String)) -> Result<T> {
    tracked::from_text(&without_comments(text), unknown)
        .map_err(|Located { path, error }| syntax_problem(&error, text).at(path.to_string().trim_matches(['.', '?'])))
}

/// The text with spaces in place of its comments and trailing commas.
fn without_comments(text: &str) -> Vec<u8> {
    let mut plain = text.as_bytes().to_vec();
    // Stripping stops at a slash that begins no comment. The parser then says where that slash is.
    _ = json_strip_comments::strip_slice(&mut plain);
    // Line numbers must still count the lines of a block comment.
    for (index, _) in text.match_indices('\n') {
        plain[index] = b'\n';
    }
    plain
}

/// Reads the keys of an object or a component, and adds to `notes` a warning for each that `T` does not have.
pub fn settings<T: DeserializeOwned>(settings: Settings, notes: &mut Vec<Problem>) -> Result<T> {
    let mut note = |path: String| {
        let mut known = FieldNameProbe::default();
        _ = T::deserialize(&mut known);
        let advice = match path.as_str() {
            "position" | "rotation" | "scale" => "it belongs in the object's \"transform\"".into(),
            path if path.contains('.') => "check its spelling".into(),
            path => suggest(path, known.0.iter().copied()),
        };
        notes.push(Problem::new(Code::UnknownKey, format!("this key is ignored; {advice}")).at(path));
    };
    from_tree(&serde_json::Value::Object(settings), &mut note).map_err(|Located { path, error }| {
        Problem::new(Code::Syntax, error.to_string()).at(path.to_string().trim_matches(['.', '?']))
    })
}

/// A deserialiser that gives no value, and only records the names of the fields that a struct asks for.
#[derive(Default)]
struct FieldNameProbe(&'static [&'static str]);

impl<'de> de::Deserializer<'de> for &mut FieldNameProbe {
    type Error = de::value::Error;

    fn deserialize_any<V: Visitor<'de>>(self, _: V) -> Result<V::Value, Self::Error> {
        Err(de::Error::custom("there are no values"))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Self::Error> {
        self.0 = fields;
        self.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct newtype_struct
        seq tuple tuple_struct map enum identifier ignored_any
    }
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
