//! Edits the text of a world file in place, so that its comments, its layout and any keys of its own stay as they were.
//!
//! An edit's subject is found by its key. What differs in it is then written as in any [draft](crate::draft).

use enfilade_assets::suggest;
use enfilade_messages::edit::{Change, Edit, Subject};
use enfilade_messages::{Code, Problem, Result};
use jsonc_parser::cst::{CstArray, CstObject};
use serde_json::{Map, Value};

use super::RequestError;
use crate::draft::{change_object, parse_cst, to_cst};

const MAX_KEY_CHARS: usize = 64;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum EditMode {
    /// Creating what exists, or changing what does not, is an error.
    Strict,
    /// Creating what exists replaces it, and changing what does not exist does nothing.
    Lenient,
}

/// How one valid edit ended.
enum Outcome {
    Applied,
    /// The edit's subject, or the layer that would hold it, does not exist.
    Missing(Problem),
}

pub(super) fn edit(text: &str, edits: &[Edit], mode: EditMode) -> Result<String, RequestError> {
    let root = parse_cst(text)?;
    for edit in edits {
        match apply(&root.object_value_or_set(), edit, mode)? {
            Outcome::Missing(problem) if mode == EditMode::Strict => return Err(RequestError::NotFound(problem)),
            Outcome::Missing(_) | Outcome::Applied => {}
        }
    }
    Ok(root.to_string())
}

fn apply(world: &CstObject, Edit { subject, change }: &Edit, mode: EditMode) -> Result<Outcome> {
    let (owner, name) = match subject {
        Subject::Layer(_) => (world.clone(), "layers"),
        Subject::Waypoint(layer, _) => match find(world.array_value("layers"), "layer", layer) {
            Ok(layer) => (layer, "waypoints"),
            Err(problem) => return Ok(Outcome::Missing(problem)),
        },
        _ => (world.clone(), "corridors"),
    };
    let kind = subject.kind();
    let key = subject.key();
    match (change, find(owner.array_value(name), kind, key)) {
        (Change::Create(_), Ok(_)) if mode == EditMode::Strict => {
            return Err(Problem::new(Code::Taken, format!("there is a {kind} {key:?} already; choose another key")));
        }
        (Change::Create(fields) | Change::Put(fields), Ok(object)) => {
            let new = keyed_object(key, fields)?;
            change_object(&object, |old| *old = new)?;
        }
        (Change::Create(fields) | Change::Put(fields), Err(_)) => {
            check_key(key)?;
            let new = keyed_object(key, fields)?;
            owner.array_value_or_set(name).append(to_cst(&Value::Object(new)));
        }
        (_, Err(problem)) => return Ok(Outcome::Missing(problem)),
        (Change::Patch(fields), Ok(object)) => {
            let fields = other_than_key(key, fields)?;
            change_object(&object, |old| set_fields(old, fields))?;
        }
        (_, Ok(object)) => object.remove(),
    }
    Ok(Outcome::Applied)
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

/// Makes an object whose first field is its key.
fn keyed_object(key: &str, fields: &Map<String, Value>) -> Result<Map<String, Value>> {
    let mut object = Map::from_iter([("key".to_owned(), Value::from(key))]);
    set_fields(&mut object, other_than_key(key, fields)?);
    Ok(object)
}

/// Sets some fields of an object. A null value removes its field.
fn set_fields<'a>(object: &mut Map<String, Value>, fields: impl Iterator<Item = (&'a String, &'a Value)>) {
    for (name, value) in fields {
        if value.is_null() {
            object.shift_remove(name);
        } else {
            object.insert(name.clone(), value.clone());
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const WORLD: &str = r#"{"layers": [{"key": "hall", /* Mine. */ "map": "a.json", "name": "Hall"}]}"#;

    fn edited(
        key: &str,
        change: fn(Map<String, Value>) -> Change,
        fields: Value,
        mode: EditMode,
    ) -> Result<String, RequestError> {
        let change = change(fields.as_object().unwrap().clone());
        edit(WORLD, &[Edit { subject: Subject::Layer(key.to_owned()), change }], mode)
    }

    #[test]
    fn an_edit_rewrites_only_what_differs() {
        let renamed = WORLD.replace("Hall", "Nave");
        assert_eq!(edited("hall", Change::Patch, json!({ "name": "Nave" }), EditMode::Strict).unwrap(), renamed);
        let whole = json!({ "map": "a.json", "name": "Nave", "tags": null });
        assert_eq!(edited("hall", Change::Put, whole, EditMode::Strict).unwrap(), renamed);
        assert!(!edited("hall", Change::Patch, json!({ "name": null }), EditMode::Strict).unwrap().contains("name"));
    }

    #[test]
    fn only_a_strict_edit_needs_its_subject() {
        assert_eq!(edited("shed", Change::Patch, json!({}), EditMode::Lenient).unwrap(), WORLD);
        let error = edited("shed", Change::Patch, json!({}), EditMode::Strict).unwrap_err();
        assert!(matches!(error, RequestError::NotFound(problem) if problem.code == Code::Dangling));
    }
}
