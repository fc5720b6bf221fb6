//! Merges two sets of changes to one JSON file: a three-way merge.

use enfilade_assets::json;
use enfilade_messages::Result;
use serde_json::{Map, Value};

use super::patch::is_same;
use super::rewritten;

/// `theirs`, with the changes that took `base` to `ours`. Where the two clash, ours win.
pub fn merged(base: &str, ours: &str, theirs: &str) -> Result<String> {
    if base == theirs {
        return Ok(ours.to_owned());
    }
    let tree = |text| json::tree(text);
    rewritten(theirs, &merge(&tree(base)?, &tree(ours)?, &tree(theirs)?))
}

/// Merges one value. Null stands for a value that is absent.
fn merge(base: &Value, ours: &Value, theirs: &Value) -> Value {
    match (ours, theirs, [base, ours, theirs].map(|side| by_name(side, base))) {
        _ if is_same(base, ours) => theirs.clone(),
        _ if is_same(base, theirs) => ours.clone(),
        (Value::Object(own), Value::Object(other), _) => {
            let keys = other.keys().chain(own.keys().filter(|key| !other.contains_key(*key)));
            let fields = keys.map(|key| (key.clone(), merge(&base[key], &ours[key], &theirs[key])));
            fields.filter(|(key, value)| !value.is_null() || other.get(key) == Some(value)).collect()
        }
        (.., [Some(base), Some(ours), Some(theirs)]) if !ours.is_null() || !theirs.is_null() => {
            let empty = Value::Object(Map::new());
            let [ours, theirs] = [&ours, &theirs].map(|side| if side.is_null() { &empty } else { side });
            merge(&base, ours, theirs).as_object().into_iter().flat_map(Map::values).cloned().collect()
        }
        _ => ours.clone(),
    }
}

/// Turns a list of objects into an object, so that it can be merged by key. Each item goes under its key or its id, or
/// else under the index that it had in `base`.
fn by_name(list: &Value, base: &Value) -> Option<Value> {
    let name = |item: &Value| item.get("key").or(item.get("id")).map(Value::to_string);
    let items = if list.is_null() { return Some(Value::Null) } else { list.as_array()? };
    let places = old_indices(base.as_array().map_or(&[], |base| base), items);
    let nameless =
        |item: &Value, place: Option<usize>| place.map_or_else(|| format!("+{item}"), |place| format!("#{place}"));
    let named = items
        .iter()
        .zip(places)
        .map(|(item, place)| (name(item).unwrap_or_else(|| nameless(item, place)), item.clone()));
    let named = Map::from_iter(named);
    (named.len() == items.len() && items.iter().all(Value::is_object)).then_some(named.into())
}

/// Matches each new item to an old index: that of an equal item, or else the next that is unmatched. If the list has
/// shrunk, only equal items are matched.
fn old_indices(old: &[Value], new: &[Value]) -> Vec<Option<usize>> {
    let mut left = Vec::from_iter(0..old.len());
    let mut take = |item| Some(left.remove(left.iter().position(|&place| is_same(&old[place], item))?));
    let same = Vec::from_iter(new.iter().map(&mut take));
    let mut changed = left.into_iter().filter(|_| new.len() >= old.len());
    same.into_iter().map(|place| place.or_else(|| changed.next())).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn changes_from_both_sides_are_kept() {
        let base =
            json!({ "name": "Hall", "gone": 1, "doors": [{ "id": "a" }, { "id": "b", "at": 1 }], "both": [0, 0] });
        let ours = json!({ "name": "Hall", "doors": [{ "id": "b", "at": 2 }, { "id": "ours" }], "both": [1, 0] });
        let doors = json!([{ "id": "a" }, { "id": "b", "at": 1, "to": 3 }, { "id": "theirs" }]);
        let theirs = json!({ "name": "Nave", "gone": 1, "doors": doors, "both": [0, 2] });
        let doors = json!([{ "id": "b", "at": 2, "to": 3 }, { "id": "theirs" }, { "id": "ours" }]);
        assert_eq!(merge(&base, &ours, &theirs), json!({ "name": "Nave", "doors": doors, "both": [1, 0] }));
    }

    #[test]
    fn what_has_no_name_is_followed_to_its_new_place() {
        let [base, ours] =
            [json!([{ "a": 0 }, { "b": 0 }, { "c": 0 }]), json!([{ "b": 0 }, { "c": 0 }, { "d": 0 }, { "e": 0 }])];
        let theirs = json!([{ "a": 0 }, { "b": 1 }, { "c": 2 }]);
        assert_eq!(merge(&base, &json!([{ "b": 0 }, { "c": 0 }]), &theirs), json!([{ "b": 1 }, { "c": 2 }]));
        assert_eq!(merge(&base, &ours, &theirs).as_array().map(Vec::len), Some(4));
    }

    #[test]
    fn a_list_that_one_side_has_dropped_keeps_what_the_other_has_added() {
        let base = r#"{"all": [{"key": "a"}]}"#;
        let theirs = r#"{"all": [{"key": "a"}, {"key": "b"}]} // Theirs."#;
        assert_eq!(merged(base, "{}", theirs).unwrap().replace(' ', ""), r#"{"all":[{"key":"b"}]}//Theirs."#);
    }
}
