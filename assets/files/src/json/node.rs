//! One JSON value, which is parsed a level at a time so that each part of it still knows its place in the text.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Deserializer as _, Expected, MapAccess, SeqAccess, Unexpected, Visitor};
use serde_json::value::RawValue;
use serde_json::{Number, Value};

/// A value that has not been looked into yet.
#[derive(Clone, Copy)]
pub(super) enum Node<'a> {
    /// A slice of the document's text, whose syntax has been checked.
    Text(&'a RawValue),
    /// A part of a document that has been parsed already.
    Tree(&'a Value),
}

/// The top level of a value.
pub(super) enum Content<'a> {
    Null,
    Bool(bool),
    Number(Number),
    String(Cow<'a, str>),
    Array(Vec<Child<'a>>),
    /// The members are in the order of the text, and a key that is written twice is there twice.
    Object(Vec<Child<'a>>),
}

/// An element of an array, or a member of an object.
pub(super) struct Child<'a> {
    /// An element has no key.
    pub key: Option<Cow<'a, str>>,
    pub value: Node<'a>,
}

impl<'a> Node<'a> {
    pub(super) fn is_null(self) -> bool {
        match self {
            Self::Text(text) => text.get() == "null",
            Self::Tree(tree) => tree.is_null(),
        }
    }

    pub(super) fn content(self) -> serde_json::Result<Content<'a>> {
        let tree = match self {
            Self::Text(text) => return text.deserialize_any(ContentVisitor),
            Self::Tree(tree) => tree,
        };
        let child = |key: Option<&'a String>, value| Child { key: key.map(Cow::from), value: Self::Tree(value) };
        Ok(match tree {
            Value::Null => Content::Null,
            Value::Bool(flag) => Content::Bool(*flag),
            Value::Number(number) => Content::Number(number.clone()),
            Value::String(text) => Content::String(text.into()),
            Value::Array(elements) => Content::Array(elements.iter().map(|value| child(None, value)).collect()),
            Value::Object(members) => {
                Content::Object(members.iter().map(|(key, value)| child(Some(key), value)).collect())
            }
        })
    }
}

impl Content<'_> {
    /// The error for finding this value where another type was expected.
    pub(super) fn wrong_type(&self, expected: &dyn Expected) -> serde_json::Error {
        let found = match self {
            Self::Null => Unexpected::Unit,
            Self::Bool(flag) => Unexpected::Bool(*flag),
            Self::Number(number) => match number.as_i64() {
                Some(integer) => Unexpected::Signed(integer),
                None => Unexpected::Float(number.as_f64().unwrap_or_default()),
            },
            Self::String(text) => Unexpected::Str(text),
            Self::Array(_) => Unexpected::Seq,
            Self::Object(_) => Unexpected::Map,
        };
        de::Error::invalid_type(found, expected)
    }
}

struct ContentVisitor;

impl<'a> Visitor<'a> for ContentVisitor {
    type Value = Content<'a>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("any JSON value")
    }

    fn visit_unit<E>(self) -> Result<Content<'a>, E> {
        Ok(Content::Null)
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Content<'a>, E> {
        Ok(Content::Bool(flag))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Content<'a>, E> {
        Ok(Content::Number(number.into()))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Content<'a>, E> {
        Ok(Content::Number(number.into()))
    }

    fn visit_f64<E: de::Error>(self, number: f64) -> Result<Content<'a>, E> {
        Number::from_f64(number).map(Content::Number).ok_or_else(|| E::custom("number out of range"))
    }

    fn visit_borrowed_str<E>(self, text: &'a str) -> Result<Content<'a>, E> {
        Ok(Content::String(text.into()))
    }

    fn visit_str<E>(self, text: &str) -> Result<Content<'a>, E> {
        Ok(Content::String(text.to_owned().into()))
    }

    fn visit_seq<A: SeqAccess<'a>>(self, mut elements: A) -> Result<Content<'a>, A::Error> {
        let mut children = Vec::new();
        while let Some(value) = elements.next_element()? {
            children.push(Child { key: None, value: Node::Text(value) });
        }
        Ok(Content::Array(children))
    }

    fn visit_map<A: MapAccess<'a>>(self, mut members: A) -> Result<Content<'a>, A::Error> {
        let mut children = Vec::new();
        while let Some((Key(key), value)) = members.next_entry()? {
            children.push(Child { key: Some(key), value: Node::Text(value) });
        }
        Ok(Content::Object(children))
    }
}

/// A key, which is borrowed from the text unless it has an escape.
#[derive(serde::Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);
