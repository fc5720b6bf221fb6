//! Holds the deserialiser to serde_json's results, and checks where it says that an error is.

use std::collections::BTreeMap;

use proptest::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{from_tree, parse, parse_noting, repeated_keys};

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
struct Sample {
    a: Option<Box<Sample>>,
    b: Vec<Kind>,
    c: BTreeMap<u8, Name>,
    d: Option<(i16, f32)>,
    e: Value,
}

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    A,
    B(bool),
    C(u8, char),
    D { a: u64 },
}

#[derive(Debug, PartialEq, Deserialize)]
struct Name(String);

/// Makes JSON with the keys of [`Sample`] and [`Kind`], so that some of it fits them.
fn any_json() -> impl Strategy<Value = Value> {
    let word = || prop::sample::select(vec!["a", "b", "c", "d", "e", "7", "\"\n"]).prop_map(String::from);
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (-2..300).prop_map(Value::from),
        (-1e9..1e9).prop_map(Value::from),
        word().prop_map(Value::from),
    ];
    let object = move |value| prop::collection::vec((word(), value), 0..3).prop_map(Value::from_iter).boxed();
    let value = leaf.prop_recursive(4, 24, 3, move |value| {
        prop_oneof![prop::collection::vec(value.clone(), 0..3).prop_map(Value::from), object(value)]
    });
    object(value.boxed())
}

/// Whether there is an array where a struct is read. serde_json takes its elements for the fields, in order.
fn has_array_for_struct(sample: &Value) -> bool {
    let is_filled_array = |value: &Value| value.as_array().is_some_and(|elements| !elements.is_empty());
    let mut kinds = sample["b"].as_array().into_iter().flatten();
    is_filled_array(sample)
        || kinds.any(|kind| kind["d"].is_array())
        || sample.get("a").is_some_and(has_array_for_struct)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        ..ProptestConfig::default()
    })]

    #[test]
    fn text_and_trees_are_read_as_serde_json_reads_them(tree in any_json()) {
        prop_assume!(!has_array_for_struct(&tree));
        let text = format!("{tree:#}");
        let expected = serde_json::from_str::<Sample>(&text).ok();
        prop_assert_eq!(&parse(&text).ok(), &expected);
        prop_assert_eq!(&from_tree(&tree).ok(), &expected);
    }
}

#[test]
fn every_form_of_value_is_read() {
    let text = r#"{"a": [], "b": ["a", {"b": true}, {"c": [1, "é"]}, {"d": {"a": 18446744073709551615}}],
        "\u0063": {"7": "x"}, "d": [-3, 2], "e": {"any": [null]}}"#;
    let expected = Sample {
        a: Some(Box::default()),
        b: vec![Kind::A, Kind::B(true), Kind::C(1, 'é'), Kind::D { a: u64::MAX }],
        c: [(7, Name("x".into()))].into(),
        d: Some((-3, 2.0)),
        e: json!({ "any": [null] }),
    };
    assert_eq!(parse::<Sample>(text).unwrap(), expected);
}

#[test]
fn an_error_has_the_path_and_the_position_of_its_value() {
    let deep = format!("{{\"e\": {}{}}}", "[".repeat(200), "]".repeat(200));
    for (text, path, message) in [
        ("{\"a\": {\n  \"d\": [1, \"x\"]}}", "a.d[1]", "invalid type: string \"x\", expected f32 at line 2 column 12"),
        ("/* \n */ {\"b\": [\"a\", {\"d\": {}}]}", "b[1].d", "missing field `a` at line 2 column 23"),
        ("{\"d\": [1, 2, 3]}", "d", "invalid length 3, expected 2 elements at line 1 column 7"),
        ("{\"d\": [1, 1e999]}", "d[1]", "number out of range at line 1 column 11"),
        ("{\"d\": null, \"d\": null}", "d", "duplicate field `d` at line 1 column 18"),
        ("{\"b\": [\"b\"]}", "b[0]", "expected an object with that key and its value at line 1 column 8"),
        (&deep, &format!("e{}", "[0]".repeat(127)), "recursion limit exceeded at line 1 column 134"),
    ] {
        let problem = parse::<Sample>(text).unwrap_err();
        assert_eq!(problem.path, path);
        assert!(problem.message.ends_with(message), "{}", problem.message);
    }
}

#[test]
fn unknown_keys_are_noted_by_their_paths() {
    let mut unknown = Vec::new();
    let text = r#"{"x": {"y": 1}, "a": {"b": [{"d": {"a": 1, "z": []}}]}, "e": {"kept": 1}}"#;
    parse_noting::<Sample>(text, &mut |path| unknown.push(path)).unwrap();
    assert_eq!(unknown, ["x", "a.b[0].d.z"]);
}

#[test]
fn a_whole_number_may_be_written_with_a_point_or_an_exponent() {
    assert_eq!(parse::<Vec<i16>>("[3.0, -2e2, 7]"), Ok(vec![3, -200, 7]));
    assert_eq!(parse::<u64>("18446744073709551615"), Ok(u64::MAX));
    for text in ["3.5", "-1.0", "256.0", "1e300"] {
        assert!(parse::<u8>(text).is_err(), "{text}");
    }
}

#[test]
fn a_key_that_is_written_twice_is_found_at_any_depth() {
    let text = "{\"a\": [{}, {\"b\": 1,\n \"c\": {\"b\": 2}, \"\\u0062\": 3}], \"b\": 4}";
    let [problem] = &repeated_keys(text, 8)[..] else { panic!("{:?}", repeated_keys(text, 8)) };
    assert_eq!(problem.path, "a[1].b");
    assert!(problem.message.contains("value at line 1 column 18 is ignored"), "{}", problem.message);
    assert_eq!(repeated_keys(r#"{"a": 1, "a": 2, "a": 3, "a": 4}"#, 2).len(), 2);
}
