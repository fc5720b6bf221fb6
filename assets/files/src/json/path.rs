//! The path from the root of a JSON document to one of its values.

use std::fmt;

/// A path, which is shown in the form `a.b[2].c`. The root's is empty.
#[derive(Default)]
pub struct Path(pub Vec<Segment>);

pub enum Segment {
    Key(String),
    Index(usize),
}

impl fmt::Display for Path {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (depth, segment) in self.0.iter().enumerate() {
            match segment {
                Segment::Key(key) if depth == 0 => write!(out, "{key}")?,
                Segment::Key(key) => write!(out, ".{key}")?,
                Segment::Index(index) => write!(out, "[{index}]")?,
            }
        }
        Ok(())
    }
}
