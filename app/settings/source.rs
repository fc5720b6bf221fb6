//! Reads each source of settings as a tree of values, and lays one tree over another.

use enfilade_messages::{Code, Problem, Result};
use serde_json::{Map, Value, json};
use toml_edit::{DocumentMut, Item, TableLike};

/// The settings that one source gives, by section and then by key.
pub(super) struct SettingsSource {
    /// The name by which a problem calls the source.
    pub name: String,
    pub tree: Value,
}

impl SettingsSource {
    pub(super) fn of_file(name: &str, text: &str) -> Result<Self> {
        let document = text.parse::<DocumentMut>().map_err(|error| {
            let one_line = Vec::from_iter(error.to_string().split_whitespace()).join(" ");
            Problem::new(Code::Setting, one_line).in_file(name)
        })?;
        Ok(Self { name: name.to_owned(), tree: table_to_json(document.as_table()) })
    }

    /// Reads the variables that are named `ENFILADE_SECTION__KEY`.
    pub(super) fn of_environment() -> Self {
        let mut pairs = Vec::new();
        for (name, value) in std::env::vars_os() {
            let name = name.to_string_lossy().to_lowercase();
            if let Some(key) = name.strip_prefix("enfilade_").filter(|key| key.contains("__")) {
                pairs.push((key.replace("__", "."), value.to_string_lossy().into_owned()));
            }
        }
        Self::of_pairs("the environment", &pairs)
    }

    /// Reads pairs of a `section.key` and a value as it was typed.
    pub(super) fn of_pairs(name: &str, pairs: &[(String, String)]) -> Self {
        let mut tree = json!({});
        for (key, text) in pairs {
            let nested = key.trim().rsplit('.').fold(parse_value(text.trim()), |inner, name| json!({ name: inner }));
            merge(&mut tree, nested);
        }
        Self { name: name.to_owned(), tree }
    }

    /// Lists each `section.key` of this source that `known` does not have.
    pub(super) fn keys_missing_from(&self, known: &Value) -> Vec<String> {
        let mut missing = Vec::new();
        for (name, section) in self.tree.as_object().into_iter().flatten() {
            match section.as_object() {
                Some(section) => {
                    let keys = section.keys().filter(|key| known[name].get(key).is_none());
                    missing.extend(keys.map(|key| format!("{name}.{key}")));
                }
                None if known.get(name).is_none() => missing.push(name.clone()),
                None => {}
            }
        }
        missing
    }
}

/// Lays `upper` over `lower`. Tables are merged key by key, and any other value is replaced.
pub(super) fn merge(lower: &mut Value, upper: Value) {
    match (lower, upper) {
        (Value::Object(lower), Value::Object(upper)) => {
            for (key, value) in upper {
                merge(lower.entry(key).or_insert(Value::Null), value);
            }
        }
        (lower, upper) => *lower = upper,
    }
}

/// Reads a value as TOML would, except that text needs no quotes, and a number may be typed as `.5` or `07`.
fn parse_value(text: &str) -> Value {
    if let Ok(integer) = text.parse::<i64>() {
        integer.into()
    } else if let Ok(number) = text.parse::<f64>() {
        number_to_json(number)
    } else {
        text.parse::<Item>().map_or_else(|_| text.into(), |item| item_to_json(&item))
    }
}

fn table_to_json(table: &dyn TableLike) -> Value {
    Map::from_iter(table.iter().map(|(key, item)| (key.to_owned(), item_to_json(item)))).into()
}

fn item_to_json(item: &Item) -> Value {
    if let Some(table) = item.as_table_like() {
        return table_to_json(table);
    }
    match item.as_value() {
        Some(toml_edit::Value::String(text)) => text.value().as_str().into(),
        Some(toml_edit::Value::Integer(integer)) => (*integer.value()).into(),
        Some(toml_edit::Value::Float(number)) => number_to_json(*number.value()),
        Some(toml_edit::Value::Boolean(flag)) => (*flag.value()).into(),
        Some(toml_edit::Value::Datetime(date)) => date.value().to_string().into(),
        // What remains is an array. No setting is one, so its items do not matter to the error.
        _ => json!([]),
    }
}

/// JSON has no infinity or NaN, so those become text, which no numeric setting accepts.
fn number_to_json(number: f64) -> Value {
    if number.is_finite() { number.into() } else { number.to_string().into() }
}
