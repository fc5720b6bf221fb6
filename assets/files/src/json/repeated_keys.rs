//! Finds the keys that are written twice in one object. A parsed tree has only the last value of each.

use std::collections::BTreeMap;

use enfilade_messages::{Code, Problem};

use super::comments::without_comments;
use super::node::{Child, Content, Node};
use super::path::{Path, Segment};
use super::{position_of, root_of};

/// A warning for each value that a later one with the same key replaces, up to `limit` of them. The text must have
/// passed [`tree`](super::tree), which limits its depth.
pub fn repeated_keys(text: &str, limit: usize) -> Vec<Problem> {
    let plain = without_comments(text);
    let mut search = Search { plain: &plain, path: Path(Vec::new()), found: Vec::new(), limit };
    if let Ok(root) = root_of(&plain, text) {
        search.visit(root);
    }
    search.found
}

struct Search<'a> {
    plain: &'a [u8],
    path: Path,
    found: Vec<Problem>,
    limit: usize,
}

impl<'a> Search<'a> {
    fn visit(&mut self, node: Node<'a>) {
        let Ok(Content::Array(children) | Content::Object(children)) = node.content() else { return };
        let mut values_by_key = BTreeMap::new();
        for (index, Child { key, value }) in children.into_iter().enumerate() {
            self.path.0.push(key.as_ref().map_or(Segment::Index(index), |key| Segment::Key(key.to_string())));
            if let Some(earlier) = key.and_then(|key| values_by_key.insert(key, value))
                && self.found.len() < self.limit
            {
                let position = position_of(earlier, self.plain);
                let message = format!("this key is written twice, so its value at {position} is ignored; delete one");
                self.found.push(Problem::new(Code::UnknownKey, message).at(self.path.to_string()));
            }
            self.visit(value);
            self.path.0.pop();
        }
    }
}
