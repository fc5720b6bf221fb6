//! Edits the text of a world file in place, so that its comments, its layout and any keys of its own stay as they were.

use enfilade_assets::suggest;
use enfilade_messages::edit::{Change, Edit, Subject};
use enfilade_messages::{Code, Problem, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstObject, CstRootNode};
use serde_json::{Map, Value};

use crate::draft::to_cst;

const MAX_KEY_CHARS: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum EditMode {
    /// Creating what exists, or changing what does not, is an error.
    Strict,
    /// Creating what exists replaces it, and changing what does not exist does nothing.
    Lenient,
}

pub(super) fn edit(text: &str, edits: &[Edit], mode: EditMode) -> Result<String> {
    let root = CstRootNode::parse(text, &ParseOptions::default());
    let root = root.map_err(|error| Problem::new(Code::Syntax, error.to_string()))?;
    for edit in edits {
        match apply(&root.object_value_or_set(), edit, mode) {
            Err(problem) if mode == EditMode::Strict || problem.code != Code::Dangling => return Err(problem),
            _ => {}
        }
    }
    Ok(root.to_string())
}

fn apply(world: &CstObject, Edit { subject, change }: &Edit, mode: EditMode) -> Result<()> {
    let (owner, name) = match subject {
        Subject::Layer(_) => (world.clone(), "layers"),
        Subject::Waypoint(layer, _) => (find(world.array_value("layers"), "layer", layer)?, "waypoints"),
        _ => (world.clone(), "corridors"),
    };
    let kind = subject.kind();
    let key = subject.key();
    match (change, find(owner.array_value(name), kind, key)) {
        (Change::Create(_), Ok(_)) if mode == EditMode::Strict => {
            return Err(Problem::new(Code::Taken, format!("there is a {kind} {key:?} already; choose another key")));
        }
        (Change::Create(fields) | Change::Put(fields), Ok(old)) => _ = old.replace_with(keyed_object(key, fields)?),
        (Change::Create(fields) | Change::Put(fields), Err(_)) => {
            check_key(key)?;
            let new = keyed_object(key, fields)?;
            owner.array_value_or_set(name).append(new);
        }
        (Change::Patch(fields), found) => {
            let object = found?;
            for (name, value) in other_than_key(key, fields)? {
                match (object.get(name), value) {
                    (Some(old), Value::Null) => old.remove(),
                    (None, Value::Null) => {}
                    (Some(old), value) => old.set_value(to_cst(value)),
                    (None, value) => _ = object.append(name, to_cst(value)),
                }
            }
        }
        (_, found) => found?.remove(),
    }
    Ok(())
}

fn find(list: Option<CstArray>, kind: &str, key: &str) -> Result<CstObject> {
    let key_of = |object: &CstObject| object.get("key")?.value()?.as_string_lit()?.decoded_value().ok();
    let objects = list.iter().flat_map(CstArray::elements).filter_map(|element| element.as_object());
    let all = Vec::from_iter(objects.filter_map(|object| Some((key_of(&object)?, object))));
    all.iter().find(|(other, _)| other == key).map(|(_, object)| object.clone()).ok_or_else(|| {
        let advice = suggest(key, all.iter().map(|(key, _)| key.as_str()));
        Problem::new(Code::Dangling, format!("no {kind} has the key {key:?}; {advice}"))
    })
}

/// A new key must be one that a URL's path and a command line can carry.
fn check_key(key: &str) -> Result<()> {
    let is_odd = key.contains(|c: char| c.is_control() || c == '/') || key.trim() != key || matches!(key, "." | "..");
    if is_odd || !(1..=MAX_KEY_CHARS).contains(&key.chars().count()) {
        let message = format!("a key has 1 to {MAX_KEY_CHARS} characters, no slash, and no space at either end");
        return Err(Problem::new(Code::Invalid, message).at("key"));
    }
    Ok(())
}

fn other_than_key<'a>(
    key: &str,
    fields: &'a Map<String, Value>,
) -> Result<impl Iterator<Item = (&'a String, &'a Value)> + use<'a>> {
    if fields.get("key").is_some_and(|other| other != key) {
        return Err(Problem::new(Code::Invalid, "it cannot be changed; make a new one, and remove this").at("key"));
    }
    Ok(fields.iter().filter(|(name, _)| *name != "key"))
}

fn keyed_object(key: &str, fields: &Map<String, Value>) -> Result<CstInputValue> {
    let fields = other_than_key(key, fields)?.filter(|(_, value)| !value.is_null());
    let fields = fields.map(|(name, value)| (name.clone(), to_cst(value)));
    Ok(CstInputValue::Object([("key".to_owned(), key.into())].into_iter().chain(fields).collect()))
}
