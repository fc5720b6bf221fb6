//! A position in a JSON document, which moves through it and always knows its path.

use std::borrow::Cow;

use serde::de::{Error as _, Expected};
use serde_json::{Error, Number, Result};

use super::node::{Child, Content, Node};
use super::path::{Path, Segment};

/// How deeply arrays and objects may nest. serde_json has the same limit.
const MAX_DEPTH: usize = 128;

/// Is told the path of a key that no field has, and the names of the fields beside it.
pub(super) type OnUnknownKey<'a> = &'a mut dyn FnMut(Path, &'static [&'static str]);

/// Nothing moves a cursor after an error, so its path is then that of the value at fault.
pub(super) struct Cursor<'a, 'b> {
    root: Node<'a>,
    /// The arrays and objects that the cursor is inside, outermost first.
    levels: Vec<Level<'a>>,
    /// Whether the next read takes the present member's key, and not its value.
    pub is_at_key: bool,
    on_unknown_key: OnUnknownKey<'b>,
}

struct Level<'a> {
    /// The child that the cursor is on. There is none before the first or after the last.
    present: Option<Child<'a>>,
    remaining: std::vec::IntoIter<Child<'a>>,
    /// How many children the cursor has been on.
    visited: usize,
    /// The names of the fields, if this is being read as a struct.
    fields: &'static [&'static str],
}

impl<'a, 'b> Cursor<'a, 'b> {
    pub(super) fn new(root: Node<'a>, on_unknown_key: OnUnknownKey<'b>) -> Self {
        Self { root, levels: Vec::new(), is_at_key: false, on_unknown_key }
    }

    fn ancestry(&self) -> impl DoubleEndedIterator<Item = (&Level<'a>, &Child<'a>)> {
        self.levels.iter().filter_map(|level| Some((level, level.present.as_ref()?)))
    }

    pub(super) fn path(&self) -> Path {
        let segments = self.ancestry().map(|(level, child)| match &child.key {
            Some(key) => Segment::Key(key.to_string()),
            None => Segment::Index(level.visited - 1),
        });
        Path(segments.collect())
    }

    /// The value that the cursor is on or, if it is on no child, the one that it is inside.
    pub(super) fn node(&self) -> Node<'a> {
        self.ancestry().next_back().map_or(self.root, |(_, child)| child.value)
    }

    pub(super) fn content(&self) -> Result<Content<'a>> {
        let key = self.ancestry().next_back().and_then(|(_, child)| child.key.as_ref());
        match key {
            Some(key) if self.is_at_key => Ok(Content::String(key.clone())),
            _ => self.node().content(),
        }
    }

    pub(super) fn is_null(&self) -> bool {
        !self.is_at_key && self.node().is_null()
    }

    pub(super) fn bool(&self, expected: &dyn Expected) -> Result<bool> {
        match self.content()? {
            Content::Bool(flag) => Ok(flag),
            other => Err(other.wrong_type(expected)),
        }
    }

    pub(super) fn number(&self, expected: &dyn Expected) -> Result<Number> {
        match self.content()? {
            Content::Number(number) => Ok(number),
            // JSON writes a map's integer keys as strings.
            Content::String(key) if self.is_at_key => key.parse(),
            other => Err(other.wrong_type(expected)),
        }
    }

    /// Like [`Self::number`], but a whole number that is written as `3.0` or `3e0` is an integer, as glTF allows.
    pub(super) fn integer(&self, expected: &dyn Expected) -> Result<Number> {
        const MAX_EXACT: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;
        let number = self.number(expected)?;
        let whole = number.as_f64().filter(|float| float.fract() == 0.0 && float.abs() < MAX_EXACT);
        Ok(whole.map_or(number, |whole| (whole as i64).into()))
    }

    pub(super) fn string(&self, expected: &dyn Expected) -> Result<Cow<'a, str>> {
        match self.content()? {
            Content::String(text) => Ok(text),
            other => Err(other.wrong_type(expected)),
        }
    }

    pub(super) fn enter_array(&mut self, expected: &dyn Expected) -> Result<()> {
        match self.content()? {
            Content::Array(elements) => self.enter(elements, &[]),
            other => Err(other.wrong_type(expected)),
        }
    }

    pub(super) fn enter_object(&mut self, expected: &dyn Expected, fields: &'static [&'static str]) -> Result<()> {
        match self.content()? {
            Content::Object(members) => self.enter(members, fields),
            // Lua and PHP write an empty table as an array.
            Content::Array(elements) if elements.is_empty() && !fields.is_empty() => self.enter(elements, fields),
            other => Err(other.wrong_type(expected)),
        }
    }

    /// Moves to the name of an enum's variant. Returns true if that has entered an object, whose one key is the name.
    pub(super) fn enter_variant(&mut self, expected: &dyn Expected) -> Result<bool> {
        match self.content()? {
            Content::String(_) => Ok(false),
            Content::Object(members) if members.len() == 1 => self.enter(members, &[]).map(|()| self.advance()),
            other => Err(other.wrong_type(expected)),
        }
    }

    pub(super) fn enter(&mut self, children: Vec<Child<'a>>, fields: &'static [&'static str]) -> Result<()> {
        if self.levels.len() == MAX_DEPTH {
            return Err(Error::custom("recursion limit exceeded"));
        }
        self.levels.push(Level { present: None, remaining: children.into_iter(), visited: 0, fields });
        Ok(())
    }

    /// Moves to the next element, or to the next member's key. Returns false if there is none.
    pub(super) fn advance(&mut self) -> bool {
        let Some(level) = self.levels.last_mut() else { return false };
        level.present = level.remaining.next();
        level.visited += usize::from(level.present.is_some());
        self.is_at_key = level.present.as_ref().is_some_and(|child| child.key.is_some());
        level.present.is_some()
    }

    /// How many children come after the present one.
    pub(super) fn remaining(&self) -> usize {
        self.levels.last().map_or(0, |level| level.remaining.len())
    }

    /// Moves back out to the array or object that was entered last, all of which must have been read.
    pub(super) fn leave(&mut self) -> Result<()> {
        match self.levels.pop() {
            Some(Level { remaining, visited, .. }) if remaining.len() > 0 => {
                Err(Error::invalid_length(visited + remaining.len(), &format!("{visited} elements").as_str()))
            }
            _ => Ok(()),
        }
    }

    /// Reports the value that the cursor is on as one that nothing reads.
    pub(super) fn skip(&mut self) {
        let path = self.path();
        let fields = self.levels.last().map_or(&[][..], |level| level.fields);
        (self.on_unknown_key)(path, fields);
    }
}
