//! What the form offers where the schema is silent. Each component and object type, a host's included, supplies its own
//! defaults as a `Starter`.

use enfilade_messages::definition::{Settings, Starter};
use serde_json::{Value, json};

use crate::Extensions;
use crate::editor::Kind;

/// The starter of the object or component that has these fields.
pub(super) fn of<'a>(fields: &Settings, kind: Kind, extensions: &'a Extensions) -> Option<&'a Starter> {
    let found = match (fields.get("type"), fields.get("name")) {
        _ if kind != Kind::Object => None,
        (Some(wanted), _) => extensions.catalogue.starters().find(|(name, _)| wanted == name),
        (None, wanted) => extensions.repertoire.starters().find(|(name, _)| wanted.is_some_and(|it| it == name)),
    };
    found.map(|(_, starter)| starter)
}

/// Guesses a field's schema from its starting value.
pub(super) fn schema_of(first: &Value) -> Value {
    if first.is_i64() { json!({ "type": "integer" }) } else { Value::Null }
}

/// What can be added to a list, by name.
pub(super) fn elements_for(key: &str, layers: &[String], extensions: &Extensions) -> Option<Settings> {
    let portal = |layer: &String| (layer.clone(), json!({ "type": "portal", "spaceId": layer }));
    let component = |(name, starter): (&str, &Starter)| {
        let fields = [("name".to_owned(), json!(name))].into_iter().chain(starter.first().clone());
        (name.to_owned(), Value::from_iter(fields))
    };
    match key {
        "to" => Some(layers.iter().map(portal).collect()),
        "components" => Some(extensions.repertoire.starters().map(component).collect()),
        _ => None,
    }
}

/// The values that a key of an object may have.
pub(super) fn choices_for<'a>(key: &str, kind: Kind, extensions: &'a Extensions) -> impl Iterator<Item = &'a str> {
    let is_type = (key, kind) == ("type", Kind::Object);
    extensions.catalogue.starters().filter(move |_| is_type).map(|(name, _)| name)
}

/// Text that a schema's pattern allows.
pub(super) fn text_like(pattern: &str) -> &'static str {
    if pattern.contains("flag:") {
        "flag:name"
    } else if pattern.contains('#') {
        "#ffffff"
    } else {
        ""
    }
}

#[cfg(test)]
mod tests {
    use enfilade_assets::object::{Kit, ObjectType};
    use enfilade_core::component::{Component, Cue, Scene};
    use enfilade_messages::Result;
    use enfilade_messages::furnishing::Form;

    use super::*;

    #[derive(serde::Deserialize)]
    struct Bell {}

    impl Component for Bell {
        type State = ();

        fn starter() -> Starter {
            Starter::default().with("note", "A").offering("strokes", 3)
        }

        fn handle(&self, _: Cue, (): &mut (), _: &mut Scene<'_>) -> Result<()> {
            Ok(())
        }
    }

    impl ObjectType for Bell {
        fn starter() -> Starter {
            Starter::default().offering("metal", "bronze")
        }

        fn load(self, _: &mut Kit<'_>) -> Result<Form> {
            unreachable!("the form loads nothing")
        }
    }

    #[test]
    fn registering_is_all_that_it_takes_to_be_offered() {
        let mut extensions = Extensions::default();
        extensions.repertoire.register::<Bell>("bell");
        extensions.catalogue.register::<Bell>("bell");
        let more = |record: &Value, kind| {
            Value::from(of(record.as_object().unwrap(), kind, &extensions).map(|it| it.all().clone()))
        };

        let components = elements_for("components", &[], &extensions).unwrap();
        assert_eq!(components["bell"], json!({ "name": "bell", "note": "A" }));
        assert_eq!(more(&components["bell"], Kind::Object), json!({ "note": "A", "strokes": 3 }));
        assert!(choices_for("type", Kind::Object, &extensions).any(|name| name == "bell"));
        assert_eq!(more(&json!({ "type": "bell" }), Kind::Object), json!({ "metal": "bronze" }));
        assert_eq!(more(&json!({ "name": "bell" }), Kind::Layer), Value::Null);
    }
}
