//! Reads as much of a definition as can be read, so that one pass finds every problem.
//!
//! serde stops at the first value of the wrong type. So that value is noted and taken out, and the rest is read again.

use std::collections::BTreeSet;

use enfilade_messages::definition::FILE_VERSION;
use enfilade_messages::{Code, Problem, Result};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::json::{self, Path, Segment};
use crate::source::{Blob, resolve};

/// After this many values of the wrong type, a file is not read again.
const MAX_TYPE_ERRORS: usize = 50;
/// At most this many problems are listed for one file.
const MAX_PROBLEMS: usize = 500;
/// How the warning about an unknown key begins.
const IGNORED_KEY: &str = "this key is ignored";

/// A value that was read from a file, with the problems that were found in it.
#[derive(Debug)]
pub struct Checked<T> {
    pub value: T,
    pub problems: Vec<Problem>,
    pub file: String,
    /// The path of each array that an element was removed from, and that element's index, in the order of removal.
    removed_elements: Vec<(String, usize)>,
}

impl<T: DeserializeOwned + JsonSchema> Checked<T> {
    pub(super) fn read(file: &Blob) -> Result<Self> {
        let text = json::definition_text(file).map_err(|problem| problem.in_file(file.name()))?;
        let mut tree = json::tree(&text).map_err(|problem| problem.in_file(file.name()))?;
        floats_to_integers(&mut tree);
        if let Some(version) = tree["version"].as_u64().filter(|&version| version > FILE_VERSION.into()) {
            let message =
                format!("version {version} is newer than this Enfilade reads ({FILE_VERSION}); upgrade Enfilade");
            return Err(Problem::new(Code::Unsupported, message).in_file(file.name()).at("version"));
        }
        let mut checked = Checked::new((), file.name());
        // Only the text can give a line number, or show a key that is written twice.
        let mut first = json::parse::<T>(&text).err();
        if let Some(problem) = first.take_if(|first| first.message.starts_with("duplicate field")) {
            checked.note(problem);
        } else {
            // Free-form settings take the last of two values, and a file that does so must still open.
            for problem in json::repeated_keys(&text, MAX_PROBLEMS) {
                checked.note(problem);
            }
        }
        let mut last_removed = String::new();
        for _ in 0..MAX_TYPE_ERRORS {
            let mut unknown = Vec::new();
            let error = match json::from_tree_noting(&tree, &mut |path, _| unknown.push(path.to_string())) {
                Ok(value) => {
                    let known = keys_of::<T>();
                    for path in unknown.into_iter().take(MAX_PROBLEMS) {
                        checked.note(unknown_key(path, &known));
                    }
                    return Ok(checked.map(|()| value));
                }
                Err(error) => error,
            };
            let path = error.path.to_string();
            let message = error.error.to_string();
            // Removing a bad value can make its parent invalid. The parent is then removed too, with no second problem.
            let is_caused_by_removal = last_removed.strip_prefix(&path).is_some_and(|rest| {
                message == format!("missing field `{}`", rest.trim_start_matches('.')) || rest.starts_with('[')
            });
            let message =
                first.take().filter(|first| first.message.starts_with(&message)).map_or(message, |first| first.message);
            if !is_caused_by_removal {
                checked.note(Problem::new(Code::Syntax, message).at(path.clone()));
            }
            if checked.remove_value(&mut tree, &error.path).is_none() {
                break;
            }
            last_removed = path;
        }
        Err(checked.problems.swap_remove(0))
    }
}

impl<T> Checked<T> {
    pub fn new(value: T, file: &str) -> Self {
        Self { value, problems: Vec::new(), file: file.to_owned(), removed_elements: Vec::new() }
    }

    pub(super) fn map<U>(self, change: impl FnOnce(T) -> U) -> Checked<U> {
        Checked {
            value: change(self.value),
            problems: self.problems,
            file: self.file,
            removed_elements: self.removed_elements,
        }
    }

    /// The value and its warnings, or its first error.
    pub fn into_result(self) -> Result<(T, Vec<Problem>)> {
        let error = self.problems.iter().find(|problem| problem.is_error()).cloned();
        error.map_or(Ok((self.value, self.problems)), Err)
    }

    /// Adds a problem at a path of the value.
    pub fn note(&mut self, problem: Problem) {
        let has_room = self.problems.len() < MAX_PROBLEMS;
        if has_room || (problem.is_error() && !self.problems.iter().any(Problem::is_error)) {
            let path = self.as_written(&problem.path);
            self.problems.push(problem.with_file(self.file.clone()).with_path(path));
        }
    }

    pub(crate) fn require(&mut self, holds: bool, path: impl Into<String>, message: &str) {
        if !holds {
            self.note(Problem::new(Code::Invalid, message).at(path));
        }
    }

    /// Resolves the URL that the file holds at `path` against the file's own. A URL that the file may not name is
    /// emptied.
    pub(super) fn resolve(&mut self, url: &mut String, path: impl Into<String>) {
        let is_empty = url.trim().is_empty();
        match resolve(&self.file, url) {
            Ok(_) if is_empty => {
                url.clear();
                self.require(false, path, "it is empty; give a path or an http(s) URL");
            }
            Ok(resolved) => *url = resolved,
            Err(problem) => {
                url.clear();
                self.note(problem.at(path));
            }
        }
    }

    /// Whether there is no error at or under a path of the value.
    pub fn is_valid(&self, path: &str) -> bool {
        let path = self.as_written(path);
        !self.problems.iter().any(|problem| problem.is_error() && problem.path.starts_with(&path))
    }

    /// Translates a path in the value to the path in the file, by allowing for the array elements that were removed.
    pub(super) fn as_written(&self, path: &str) -> String {
        self.removed_elements.iter().rev().fold(path.to_owned(), |path, (array, removed_index)| {
            let shifted = || {
                let (index, rest) = path.strip_prefix(array)?.strip_prefix('[')?.split_once(']')?;
                Some(format!(
                    "{array}[{}]{rest}",
                    index.parse::<usize>().ok().filter(|index| index >= removed_index)? + 1
                ))
            };
            shifted().unwrap_or_else(|| path.clone())
        })
    }

    fn remove_value(&mut self, tree: &mut Value, path: &Path) -> Option<Value> {
        let (last, parents) = path.0.split_last()?;
        let parent = parents.iter().try_fold(tree, |node, segment| match segment {
            Segment::Index(index) => node.get_mut(index),
            Segment::Key(key) => node.get_mut(key),
        })?;
        match (last, parent) {
            (Segment::Key(key), Value::Object(fields)) => fields.shift_remove(key),
            (Segment::Index(index), Value::Array(items)) if *index < items.len() => {
                self.removed_elements.push((path.to_string().rsplit_once('[')?.0.to_owned(), *index));
                Some(items.remove(*index))
            }
            _ => None,
        }
    }
}

/// Makes `500.0` an integer, as a count that was worked out in Python or a spreadsheet is meant to be.
fn floats_to_integers(tree: &mut Value) {
    match tree {
        Value::Array(items) => {
            for item in items {
                floats_to_integers(item);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                floats_to_integers(field);
            }
        }
        _ => {
            if let Some(number) = tree.as_f64().filter(|&number| number == f64::from(number as u32)) {
                *tree = (number as u32).into();
            }
        }
    }
}

/// Every key that a format has, anywhere.
fn keys_of<T: JsonSchema>() -> BTreeSet<String> {
    // The schemas would add to a browser's download, and whoever visits there cannot correct a key.
    if cfg!(target_family = "wasm") {
        return BTreeSet::new();
    }
    let schema = schemars::schema_for!(T).to_value();
    let objects = schema["$defs"].as_object().into_iter().flat_map(|types| types.values()).chain([&schema]);
    objects.filter_map(|object| object["properties"].as_object()).flat_map(|fields| fields.keys().cloned()).collect()
}

fn unknown_key(path: String, known: &BTreeSet<String>) -> Problem {
    let key = path.rsplit('.').next().unwrap_or_default();
    let advice = match super::advice::nearest(key, known.iter().map(String::as_str)) {
        _ if known.contains(key) => "it belongs at another level, which `enfilade schema` shows".to_owned(),
        Some(near) => format!("did you mean \"{near}\"?"),
        None => "`enfilade schema` lists those that are read".to_owned(),
    };
    Problem::new(Code::UnknownKey, format!("{IGNORED_KEY}; {advice}")).at(path)
}

/// Makes an error of the warning about an unknown key, for an edit, which may add none.
pub fn refuse_unknown_key(warning: Problem) -> Problem {
    Problem::new(Code::Invalid, warning.message.replace(IGNORED_KEY, "there is no such field")).at(warning.path)
}
