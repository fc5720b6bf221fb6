//! A form for any part of a file. Its rows come from the JSON value, and the file's JSON Schema says what could be
//! added.

use std::sync::LazyLock;

use egui::{Align, Button, ComboBox, DragValue, Layout, RichText, TextEdit, Ui, vec2};
use enfilade_messages::definition::{SpaceFile, WorldFile};
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::super::theme::muted;
use super::starters;
use crate::Extensions;
use crate::editor::{Address, Document, Kind};
use crate::locale::Locale;

/// Keys that have gizmos or tools of their own, or that only a program should write.
const HIDDEN_KEYS: [&str; 14] = [
    "$schema",
    "version",
    "waypoints",
    "spawn",
    "spawnPoint",
    "connectors",
    "colliders",
    "boundaries",
    "customLayers",
    "cinematics",
    "crop",
    "erase",
    "points",
    "scans",
];
const LAYER_KEYS: [&str; 3] = ["spaceId", "fromLayer", "toLayer"];
const LABEL_WIDTH: f32 = 108.0;
/// The longest list of numbers that is shown. A longer one is a matrix.
const MAX_NUMBERS: usize = 6;

pub(super) struct Form<'a> {
    pub locale: &'a Locale,
    pub extensions: &'a Extensions,
    pub layers: &'a [String],
    pub kind: Kind,
    /// The x at which the form's rows begin, before they are indented.
    pub left: f32,
}

pub(super) fn schema_of(Address { document, pointer, .. }: &Address) -> &'static Value {
    static SCHEMAS: LazyLock<[Value; 2]> = LazyLock::new(|| {
        let generator =
            || SchemaSettings::default().with(|settings| settings.inline_subschemas = true).into_generator();
        [generator().into_root_schema_for::<WorldFile>().into(), generator().into_root_schema_for::<SpaceFile>().into()]
    });
    pointer.split('/').skip(1).fold(&SCHEMAS[usize::from(*document == Document::Space)], |schema, step| {
        match step.parse::<usize>() {
            Ok(_) => &non_null(schema)["items"],
            Err(_) => &non_null(schema)["properties"][step],
        }
    })
}

impl Form<'_> {
    /// Shows an object's fields: those that it has, those that have a default, and a menu for adding the rest.
    pub(super) fn fields(&self, ui: &mut Ui, object: &mut Value, schema: &Value) {
        let Some(fields) = object.as_object_mut() else { return };
        let schema = non_null(schema);
        let known = schema["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, field)| (key.clone(), initial_value(field)));
        let starter_of = |fields: &Map<_, _>| starters::of(fields, self.kind, self.extensions);
        let offered = starter_of(fields).map(|starter| starter.all().clone()).unwrap_or_default();
        let mut absent = Map::from_iter(known.chain(offered.clone()).filter(|(key, _)| !fields.contains_key(key)));
        absent.retain(|key, _| self.shows(key));
        // An absent field that has a default is shown with it, and is written only if the user changes it.
        let is_default =
            |(key, value): &(&String, &Value)| !value.is_array() && schema["properties"][*key]["default"] == **value;
        let defaults =
            Vec::from_iter(absent.iter().filter(is_default).map(|(key, value)| (key.clone(), value.clone())));
        for (key, before) in fields.clone().into_iter().chain(defaults.clone()).filter(|(key, _)| self.shows(key)) {
            let is_optional = fields.contains_key(&key)
                && !schema["required"].as_array().is_some_and(|all| all.contains(&json!(key)));
            let mut value = before.clone();
            let guess = offered.get(&key).map(starters::schema_of);
            let schema = guess.as_ref().unwrap_or(&schema["properties"][&key]);
            if ui.push_id(&key, |ui| self.field(ui, &key, &mut value, schema, is_optional)).inner {
                fields.shift_remove(&key);
            } else if value != before {
                let is_retyped = key == "type";
                fields.insert(key, value);
                if is_retyped && let Some(starter) = starter_of(fields) {
                    fields.extend(starter.first().clone());
                }
            }
        }
        absent.retain(|key, _| defaults.iter().all(|(shown, _)| shown != key));
        if let Some((key, value)) = self.value_menu(ui, "edit-more", absent, schema) {
            fields.insert(key, value);
        }
    }

    /// Whether the form has a row for a key. A layer's `key` is hidden, because other records refer to it.
    fn shows(&self, key: &str) -> bool {
        !HIDDEN_KEYS.contains(&key) && (key, self.kind) != ("key", Kind::Layer)
    }

    /// Shows one field, and returns whether the user has asked to remove it.
    fn field(&self, ui: &mut Ui, key: &str, value: &mut Value, schema: &Value, is_optional: bool) -> bool {
        let numbers = value.as_array().filter(|all| !all.is_empty() && all.iter().all(Value::is_number)).map(Vec::len);
        if numbers > Some(MAX_NUMBERS) {
            return false;
        }
        let is_group = value.is_object() || (value.is_array() && numbers.is_none());
        let row = ui.horizontal(|ui| {
            let width = (LABEL_WIDTH - (ui.cursor().left() - self.left)).max(48.0);
            ui.allocate_ui_with_layout(vec2(width, 20.0), Layout::left_to_right(Align::Center), |ui| {
                ui.set_min_width(width);
                let label = ui.add(egui::Label::new(RichText::new(key).size(12.0).color(muted())).truncate());
                if let Some(about) = schema["description"].as_str() {
                    label.on_hover_text(about.replace('\n', " "));
                }
            });
            ui.with_layout(Layout::right_to_left(Align::Center), |ui| {
                let is_pointed_at = ui.rect_contains_pointer(ui.max_rect().with_min_x(self.left));
                let is_removed =
                    ui.add_visible(is_optional && is_pointed_at, Button::new("×").frame_when_inactive(false)).clicked();
                if !is_group {
                    ui.with_layout(Layout::left_to_right(Align::Center), |ui| self.control(ui, key, value, schema));
                }
                is_removed
            })
            .inner
        });
        if is_group {
            ui.spacing_mut().indent = 8.0;
            ui.indent(key, |ui| match value {
                Value::Array(items) => self.list(ui, key, items, &non_null(schema)["items"]),
                _ => self.fields(ui, value, schema),
            });
        }
        row.inner
    }

    fn control(&self, ui: &mut Ui, key: &str, value: &mut Value, schema: &Value) {
        let named = non_null(schema)["oneOf"].as_array().into_iter().flatten().filter_map(|one| one["const"].as_str());
        let layers = self.layers.iter().filter(|_| LAYER_KEYS.contains(&key)).map(String::as_str);
        let choices = Vec::from_iter(named.chain(layers).chain(starters::choices_for(key, self.kind, self.extensions)));
        match value {
            Value::Bool(flag) => _ = ui.checkbox(flag, ""),
            Value::String(text) if !choices.is_empty() => {
                ComboBox::from_id_salt(key).width(ui.available_width()).truncate().selected_text(&*text).show_ui(
                    ui,
                    |ui| {
                        for &choice in &choices {
                            ui.selectable_value(text, choice.to_owned(), choice);
                        }
                    },
                );
            }
            Value::String(text) if ["text", "source"].contains(&key) => {
                _ = ui.add(TextEdit::multiline(text).desired_rows(1).desired_width(f32::INFINITY))
            }
            Value::String(text) => _ = ui.add(TextEdit::singleline(text).desired_width(f32::INFINITY)),
            Value::Array(items) => {
                ui.spacing_mut().button_padding.x = 2.0;
                ui.spacing_mut().interact_size.x = ui.available_width() / items.len() as f32 - 4.0;
                for item in items {
                    number(ui, key, item, schema);
                }
            }
            _ => number(ui, key, value, schema),
        }
    }

    fn list(&self, ui: &mut Ui, key: &str, items: &mut Vec<Value>, schema: &Value) {
        let mut numbers = 1..;
        items.retain_mut(|item| {
            let number = numbers.next().unwrap_or_default().to_string();
            !ui.push_id(&number, |ui| self.field(ui, &number, item, schema, true)).inner
        });
        match starters::elements_for(key, self.layers, self.extensions) {
            Some(starters) => {
                items.extend(self.value_menu(ui, "edit-add", starters, &Value::Null).map(|(_, item)| item))
            }
            None => {
                if ui.small_button(self.locale.get("edit-add")).clicked() {
                    items.push(items.last().map_or(initial_value(schema), next_like));
                }
            }
        }
    }

    /// Shows a menu of values by name, and returns the one that is clicked.
    fn value_menu(&self, ui: &mut Ui, id: &str, values: Map<String, Value>, schema: &Value) -> Option<(String, Value)> {
        let choose = |ui: &mut Ui| {
            super::use_compact_style(ui);
            let is_clicked = |(key, _): &(String, Value)| {
                let button = ui.button(key);
                let about = schema["properties"][key]["description"].as_str();
                about.map_or(button.clone(), |about| button.on_hover_text(about.replace('\n', " "))).clicked()
            };
            values.clone().into_iter().filter(is_clicked).last()
        };
        if values.is_empty() {
            return None;
        }
        ui.menu_button(RichText::new(self.locale.get(id)).size(11.5), choose).inner.flatten()
    }
}

fn number(ui: &mut Ui, key: &str, value: &mut Value, schema: &Value) {
    let Some(before) = value.as_f64() else { return };
    let mut number = before;
    let is_whole = type_of(non_null(schema)) == "integer";
    let drag = DragValue::new(&mut number).update_while_editing(false).clamp_existing_to_range(false);
    let drag = match key {
        _ if is_whole => {
            let least = non_null(schema)["minimum"].as_f64().unwrap_or(i32::MIN.into());
            drag.speed(if key.ends_with("Millis") { 10.0 } else { 0.2 }).max_decimals(0).range(least..=u32::MAX.into())
        }
        "rotation" | "yaw" | "pitch" | "spin" => drag.speed(0.5).max_decimals(1),
        _ => drag.speed(0.01).max_decimals(3),
    };
    if ui.add(drag).changed() && number != before && number.is_finite() {
        *value = if is_whole { json!(number.round() as i64) } else { json!(number) };
    }
}

/// A copy of a list's last element. If it has a time, the copy is two seconds later.
fn next_like(last: &Value) -> Value {
    let mut next = last.clone();
    if let Some(time) = next.get_mut("time") {
        *time = json!(time.as_f64().unwrap_or(0.0) + 2.0);
    }
    next
}

/// The first of a schema's alternatives. For an optional value, the other is null.
fn non_null(schema: &Value) -> &Value {
    schema["anyOf"].get(0).map_or(schema, non_null)
}

fn type_of(schema: &Value) -> &str {
    schema["type"].get(0).unwrap_or(&schema["type"]).as_str().unwrap_or("string")
}

/// A first value that a schema allows.
fn initial_value(schema: &Value) -> Value {
    let usual = schema.get("default").or(non_null(schema)["oneOf"][0].get("const")).filter(|usual| !usual.is_null());
    let schema = non_null(schema);
    usual.cloned().unwrap_or_else(|| match type_of(schema) {
        "boolean" => json!(true),
        "number" | "integer" => schema.get("minimum").cloned().unwrap_or(json!(1)),
        "array" => vec![initial_value(&schema["items"]); schema["minItems"].as_u64().unwrap_or(0) as usize].into(),
        "object" => {
            let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
            required.map(|key| (key, initial_value(&schema["properties"][key]))).collect()
        }
        _ => starters::text_like(schema["pattern"].as_str().unwrap_or_default()).into(),
    })
}
