//! Imports Rust4D's scenes as 4D spaces. An entity's tags say whether it is solid, as they do in Rust4D.

mod scene;

use std::collections::BTreeSet;

use enfilade_messages::definition::{
    Collider, ColliderKind, Colour, Component, CustomLayer, Lighting, Object, Settings, Sky, SpaceFile,
};
use enfilade_messages::geometry::{Pose, Scale, Transform};
use enfilade_messages::{Code, Problem, Result};
use glam::{DVec3, DVec4};
use ron::extensions::Extensions;
use scene::{Entity, Scene};
use serde_json::{Value, json};

use crate::json;
use crate::limits::{self, MAX_SPACE_BYTES};
use crate::source::Blob;

// These values are built into Rust4D, and its files do not give them. Its player is a ball, and faces −Z.
const USUAL_GRAVITY: f64 = -20.0;
const USUAL_SPAWN: DVec4 = DVec4::new(0.0, 0.0, 5.0, 0.0);
const PLAYER_RADIUS: f64 = 0.5;
const LEAST_FLOOR_THICKNESS: f64 = 5.0;

/// Whether some text, after its comments, begins as a scene does.
pub fn resembles(text: &str) -> bool {
    let mut lines = text
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty() && !line.starts_with("//") && !line.starts_with("#!["));
    lines.next().and_then(|line| line.strip_prefix("Scene")).is_some_and(|rest| rest.trim_start().starts_with('('))
}

/// Adds a scene to a space, which then has four dimensions, and returns the scene's warnings.
pub fn import(file: &Blob, space: &mut SpaceFile) -> Result<Vec<Problem>> {
    let mut notes = Vec::new();
    let scene = read(file, &mut notes).map_err(|problem| problem.in_file(file.name()))?;
    let layer = &mut space.base_layer;
    let spawn = scene.player_spawn.map_or(USUAL_SPAWN, |spawn| spawn.map(f64::from).into());
    layer.dimensions = Some(4);
    layer.gravity.get_or_insert((DVec3::Y * scene.gravity.map_or(USUAL_GRAVITY, f64::from)).into());
    layer.spawn_point.get_or_insert(Pose::new(spawn - DVec4::Y * PLAYER_RADIUS, 180.0, 0.0));
    layer.lighting.get_or_insert_with(night);
    layer.colliders.get_or_insert_default().extend(scene.entities.iter().filter_map(floor));

    let mut objects = Vec::from_iter(scene.entities.into_iter().map(object));
    let mut names = BTreeSet::new();
    for (index, Object { id, .. }) in objects.iter_mut().enumerate() {
        if !id.is_empty() && !names.insert(id.clone()) {
            let message =
                format!("an earlier entity is named {:?} too, so this one is \"scene/{index}\"", std::mem::take(id));
            notes.push(Problem::new(Code::Invalid, message).at(format!("entities[{index}].name")));
        }
    }
    space.name.get_or_insert(scene.name);
    space.custom_layers.push(CustomLayer { id: "scene".to_owned(), awaited: true, objects });
    Ok(notes.into_iter().map(|note| note.in_file(file.name())).collect())
}

fn read(file: &Blob, notes: &mut Vec<Problem>) -> Result<Scene> {
    const MOST_NOTES: usize = 20;
    limits::file_size(file.size(), MAX_SPACE_BYTES, "a scene")?;
    let text = json::text(&file.read_all()?)?;
    let syntax = |ron::error::SpannedError { code, span }| {
        Problem::new(Code::Syntax, format!("{code} at line {} column {}", span.end.line, span.end.col))
    };
    let options = ron::Options::default().with_default_extension(Extensions::IMPLICIT_SOME);
    let mut parser = ron::Deserializer::from_str_with_options(&text, &options).map_err(syntax)?;
    let scene = serde_ignored::deserialize(&mut parser, |path| {
        let note = Problem::new(Code::UnknownKey, "this field is ignored; check its spelling").at(dotted(&path));
        if notes.len() < MOST_NOTES {
            notes.push(note);
        }
    });
    scene.and_then(|scene| parser.end().map(|()| scene)).map_err(|error| syntax(parser.span_error(error)))
}

/// A path in the form `a.b[2].c`.
fn dotted(path: &serde_ignored::Path<'_>) -> String {
    use serde_ignored::Path;
    match path {
        Path::Root => String::new(),
        Path::Seq { parent, index } => format!("{}[{index}]", dotted(parent)),
        Path::Map { parent, key } => format!("{}.{key}", dotted(parent)).trim_start_matches('.').to_owned(),
        Path::Some { parent } | Path::NewtypeStruct { parent } | Path::NewtypeVariant { parent } => dotted(parent),
    }
}

fn object(Entity { name, tags, transform, shape, material }: Entity) -> Object {
    let turn = transform.rotation.0;
    let scale = f64::from(transform.scale);
    let [r, g, b, opacity] = material.base_color.map(f64::from);
    // A floor rises from its origin, and every other shape is centred on its origin.
    let lift = shape.floor_level.map_or(0.0, |_| shape.size.y * scale / 2.0);
    let position = DVec4::from(transform.position) + turn * DVec4::Y * lift;
    let body = Component {
        name: "body".to_owned(),
        settings: settings(json!({ "mass": 10, "friction": 0.5, "bounce": 0.2 })),
    };
    let material_override = json!({ "color": [r, g, b], "opacity": opacity, "roughness": 0.55 });
    Object {
        id: name.clone().unwrap_or_default(),
        label: name,
        kind: Some("hypersolid".to_owned()),
        transform: Transform::new(position, turn.to_angles(), Scale::of(shape.size * scale)),
        components: Vec::from_iter(tags.iter().any(|tag| tag == "dynamic").then_some(body)),
        tags,
        settings: settings(json!({ "shape": shape.kind, "detail": shape.detail, "material": material_override })),
        ..Object::default()
    }
}

/// The collider of a static floor. It is centred on the origin in X, Z and W, whatever the entity's transform says.
fn floor(Entity { tags, shape, .. }: &Entity) -> Option<Collider> {
    let level = shape.floor_level.filter(|_| tags.iter().any(|tag| tag == "static"))?;
    let size = shape.size.with_y(shape.size.y.max(LEAST_FLOOR_THICKNESS));
    let transform = Transform::new(DVec3::Y * (level - size.y / 2.0), DVec3::ZERO, Scale::of(size));
    Some(Collider { friction: Some(0.7), bounce: Some(0.1), ..Collider::new(ColliderKind::Box, transform) })
}

fn night() -> Lighting {
    let [zenith, horizon, ground] = [0x0b0d1a, 0x2a2f4a, 0x14151f].map(Colour::hex);
    let mut lighting = Lighting { sky: Some(Sky { zenith, horizon, ground }), ..Lighting::default() };
    // The sun shines from behind a visitor who has just spawned.
    lighting.sun.direction.z *= -1.0;
    lighting
}

fn settings(value: Value) -> Settings {
    value.as_object().cloned().unwrap_or_default()
}
