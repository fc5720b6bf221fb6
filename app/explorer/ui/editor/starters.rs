//! What the form offers where no schema says: the usual keys of our own objects and components, with values to start from.

use serde_json::{Map, Value, json};

use crate::explorer::editor::Kind;

/// More keys for an object or a component.
pub(super) fn keys_for(fields: &Map<String, Value>) -> Map<String, Value> {
    let named =
        fields.get("type").or(fields.get("name")).and_then(Value::as_str).filter(|_| !fields.contains_key("key"));
    let material = json!({ "color": "#ffffff", "opacity": 1.0, "metallic": 0.0, "roughness": 0.6 });
    fields_of(match named.unwrap_or_default() {
        "model" => json!({ "material": material }),
        "shape" => json!({ "shape": "box", "material": material }),
        "image" | "sprite" | "video" => json!({ "width": 1.0, "height": 1.0 }),
        "text" => {
            json!({ "text": "", "size": 0.15, "width": 2.0, "color": "#ffffff", "background": "#000000", "faceCamera": true })
        }
        "light" => json!({ "color": "#ffffff", "intensity": 2.0, "range": 10.0, "cone": 45.0 }),
        "particles" => {
            json!({ "count": 100, "life": 3.0, "velocity": [0.0, 0.5, 0.0], "size": 0.08, "color": "#ffffff" })
        }
        "detail" => json!({ "title": "", "text": "", "pictures": "", "radius": 1.5, "prompt": "" }),
        "link" => json!({ "title": "", "text": "", "radius": 1.5, "prompt": "" }),
        "trigger" => {
            json!({ "once": true, "needs": "", "set": "", "text": "", "dialogue": "", "cinematic": "", "radius": 1.5 })
        }
        "animate" => json!({ "clip": "", "speed": 1.0, "spin": [0.0, 30.0, 0.0] }),
        "sound" => json!({ "volume": 1.0, "range": 8.0, "loop": true }),
        "body" => json!({ "mass": 1.0, "bounce": 0.4, "friction": 0.6, "grab": true }),
        _ => Value::Null,
    })
}

/// What can be added to a list, by name.
pub(super) fn elements_for(key: &str, layers: &[String]) -> Option<Map<String, Value>> {
    match key {
        "to" => {
            Some(layers.iter().map(|layer| (layer.clone(), json!({ "type": "portal", "spaceId": layer }))).collect())
        }
        "components" => {
            let mut components = fields_of(json!({
                "detail": { "title": "", "text": "" }, "link": { "url": "https://example.com" }, "trigger": { "text": "" },
                "animate": { "spin": [0, 30, 0] }, "sound": { "url": "sound.ogg" }, "body": {}, "script": { "source": "" },
            }));
            for (name, component) in &mut components {
                *component =
                    [("name".to_owned(), json!(name))].into_iter().chain(fields_of(component.take())).collect();
            }
            Some(components)
        }
        _ => None,
    }
}

/// The values that a key of an object usually has.
pub(super) fn choices_for(key: &str, kind: Kind) -> &'static [&'static str] {
    match (key, kind) {
        ("type", Kind::Object) => {
            &["model", "splat", "image", "sprite", "video", "text", "shape", "light", "particles"]
        }
        _ => &[],
    }
}

/// Text that a schema's pattern allows.
pub(super) fn text_like(pattern: &str) -> &'static str {
    match pattern {
        _ if pattern.contains("flag:") => "flag:name",
        _ if pattern.contains('#') => "#ffffff",
        _ => "",
    }
}

fn fields_of(object: Value) -> Map<String, Value> {
    if let Value::Object(fields) = object { fields } else { Map::new() }
}
