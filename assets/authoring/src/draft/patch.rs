//! Rewrites no more of a JSON text than it must, so that its comments, its layout and its numbers stay as they were.

use enfilade_assets::json;
use enfilade_messages::maths::PortableMaths;
use enfilade_messages::{Code, Problem, Result};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::{Map, Value};

/// Returns `text`, changed as little as possible so that it parses as `tree`.
pub(crate) fn rewritten(text: &str, tree: &Value) -> Result<String> {
    let root = parse_cst(text)?;
    let before = json::tree(text)?;
    if !root.value().is_some_and(|node| patch_node(&node, &before, tree)) {
        root.set_value(to_cst(tree));
    }
    Ok(root.to_string())
}

/// Parses a text as a concrete syntax tree (CST), which keeps its comments and its layout.
pub(crate) fn parse_cst(text: &str) -> Result<CstRootNode> {
    CstRootNode::parse(&json::as_jsonc(text), &ParseOptions::default())
        .map_err(|error| Problem::new(Code::Syntax, error.to_string()))
}

/// Changes the fields of one object in a text, and rewrites only what then differs.
pub(crate) fn change_object(object: &CstObject, change: impl FnOnce(&mut Map<String, Value>)) -> Result<()> {
    let before: Map<String, Value> = json::parse(&object.to_string())?;
    let mut after = before.clone();
    change(&mut after);
    patch_object(object, &before, &after);
    Ok(())
}

/// Changes a node from `before` to `after` in place. Returns false if the caller must replace the node instead.
fn patch_node(node: &CstNode, before: &Value, after: &Value) -> bool {
    match (before, after) {
        _ if is_same(before, after) => true,
        (Value::Object(old), Value::Object(new)) => {
            let Some(object) = node.as_object() else { return false };
            patch_object(&object, old, new);
            true
        }
        (Value::Array(old), Value::Array(new)) => {
            let Some(array) = node.as_array() else { return false };
            patch_array(&array, old, new);
            true
        }
        (Value::Number(_), _) => node.as_number_lit().and_then(|it| it.replace_with(to_cst(after))).is_some(),
        (Value::String(_), _) => node.as_string_lit().and_then(|it| it.replace_with(to_cst(after))).is_some(),
        _ => false,
    }
}

fn patch_object(object: &CstObject, before: &Map<String, Value>, after: &Map<String, Value>) {
    for key in before.keys().filter(|key| !after.contains_key(*key)) {
        if let Some(field) = object.get(key) {
            field.remove();
        }
    }
    for (key, value) in after {
        match object.get(key).zip(before.get(key)) {
            Some((field, old)) if field.value().is_some_and(|node| patch_node(&node, old, value)) => {}
            Some((field, _)) => field.set_value(to_cst(value)),
            None => _ = object.append(key, to_cst(value)),
        }
    }
}

/// The common prefix and suffix of the two arrays are left alone, so that one element can come or go in the middle.
fn patch_array(array: &CstArray, before: &[Value], after: &[Value]) {
    let head = before.iter().zip(after).take_while(|(old, new)| is_same(old, new)).count();
    let ends = before[head..].iter().rev().zip(after[head..].iter().rev());
    let tail = ends.take_while(|(old, new)| is_same(old, new)).count();
    let old_end = before.len() - tail;
    let new_end = after.len() - tail;
    let nodes = array.elements();
    for index in head..old_end.max(new_end) {
        let node = nodes[..old_end].get(index);
        let value = after[..new_end].get(index);
        let change = node.zip(before.get(index)).zip(value);
        if !change.is_some_and(|((node, old), value)| patch_node(node, old, value)) {
            if let Some(value) = value {
                array.insert(index, to_cst(value));
            }
            if let Some(node) = node {
                node.clone().remove();
            }
        }
    }
}

/// Compares two values, and takes `1` and `1.0` to be equal.
pub(super) fn is_same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(_), Value::Number(_)) => one.as_f64() == other.as_f64(),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| is_same(a, b)))
        }
        _ => one == other,
    }
}

pub(crate) fn to_cst(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string().trim_end_matches(".0").to_owned()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(to_cst).collect()),
        Value::Object(fields) => CstInputValue::Object(fields.iter().map(|(k, v)| (k.clone(), to_cst(v))).collect()),
    }
}

/// Rounds every number in a value to `digits` decimal places. A `scale` may be tiny, so it keeps three more.
pub fn rounded(value: Value, digits: u8) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(|item| rounded(item, digits)).collect(),
        Value::Object(fields) => fields
            .into_iter()
            .map(|(key, field)| {
                let digits = if key == "scale" { digits + 3 } else { digits };
                (key, rounded(field, digits))
            })
            .collect(),
        Value::Number(number) if number.is_f64() => {
            let steps = 10_f64.portable_powi(digits);
            number.as_f64().map(|number| (number * steps).round() / steps + 0.0).into()
        }
        other => other,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_has_changed_is_written_again() {
        let text = "{\r\n  // Ours.\r\n  \"own\": 1e3,\r\n  \"at\": [0.50, 2, 3], /* feet */\r\n  \"all\": [\"a\", \"b\", \"c\",],\r\n}";
        let after = rewritten(text, &json!({ "own": 1000, "at": [0.5, 7.0, 3], "all": ["a", "c"] })).unwrap();
        assert_eq!(after, text.replace(" 2,", " 7,").replace(" \"b\",", ""));
    }

    fn tree() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            (0..3).prop_map(Value::from),
            "[a\"\\\\\n]{0,2}".prop_map(Value::from)
        ];
        leaf.prop_recursive(3, 20, 4, |inner| {
            let fields = prop::collection::btree_map("[abc]", inner.clone(), 0..3).prop_map(Value::from_iter);
            prop_oneof![prop::collection::vec(inner, 0..4).prop_map(Value::from), fields]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_text_can_be_made_to_say_anything(before in tree(), after in tree()) {
            for text in [format!("{before}"), format!("{before:#}")] {
                prop_assert_eq!(&json::tree(&rewritten(&text, &after).unwrap()).unwrap(), &after);
            }
        }
    }
}
