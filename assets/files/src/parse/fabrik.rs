//! Imports a map of the game La-Fabrik: its `map.json`, and the cinematics and dialogues beside that.
//!
//! The map's folder is that game's web root. Its nodes form a tree only to be organised: each transform is already in the
//! world's frame.

use std::collections::BTreeMap;

use enfilade_messages::definition::{
    Cinematic, Collider, ColliderKind, CustomLayer, Dialogue, Import, Lighting, Object, Settings, Sky, SpaceFile, Voice,
};
use enfilade_messages::geometry::{FARTHEST, Pose, Scale, Transform, yaw_of};
use enfilade_messages::{Code, Problem, Result};
use glam::DVec3;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::json;
use crate::limits::MAX_OBJECTS;
use crate::source::{Blob, Files, first_of, resolve, sibling};

// These values are built into the game, and its files do not give them.
const SPAWN: DVec3 = DVec3::new(60.5, 6.3, 63.64);
const LOOKING_AT: DVec3 = DVec3::new(58.0, 7.3, 62.5);
const FLOOR_LEVEL: f64 = -0.04;
const FENCED: DVec3 = DVec3::new(270.0, 28.0, 260.0);
const WITHOUT_MODELS: [&str; 2] = ["Scene", "blocking"];

#[derive(Deserialize)]
#[serde(expecting = "a node, with a name, a type, a position, a rotation and a scale")]
struct Node {
    name: String,
    #[serde(rename = "type")]
    kind: String,
    position: DVec3,
    /// The Euler angles, in radians.
    rotation: DVec3,
    scale: DVec3,
    id: Option<String>,
    role: Option<NodeRole>,
    #[serde(default)]
    children: Vec<Node>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum NodeRole {
    Group,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Story {
    version: u32,
    cinematics: Vec<Cinematic>,
    voices: Vec<Voice>,
    dialogues: Vec<Dialogue>,
}

/// Adds a map to a space whose URLs have been resolved, and lists what had to be left out.
pub fn import(
    files: &dyn Files,
    map: &Blob,
    Import { solid, .. }: &Import,
    space: &mut SpaceFile,
) -> Result<Vec<Problem>> {
    let is_list = json::text(&map.read_all()?)?.trim_start().starts_with('[');
    let roots: Vec<Node> = if is_list { json::read(map)? } else { vec![json::read(map)?] };
    let mut counts = BTreeMap::<&str, usize>::new();
    let mut models = BTreeMap::new();
    let mut notes = Vec::new();
    let mut objects = Vec::new();
    let mut colliders = safety_floor();
    for node in placements(&roots).map_err(|problem| problem.in_file(map.name()))? {
        let Node { name, position, rotation, scale, .. } = node;
        let transform = Transform::new(*position, rotation.map(f64::to_degrees), Scale::PerAxis(*scale));
        let count = counts.entry(name).and_modify(|count| *count += 1).or_insert(1);
        let mut object =
            Object { id: node.id.clone().unwrap_or_else(|| format!("{name}#{count}")), transform, ..Object::default() };
        if !WITHOUT_MODELS.contains(&name.as_str()) {
            let folder = name.replace(['/', '\\'], "_");
            let file = |file: &str| sibling(map.name(), &format!("models/{folder}/{file}"));
            let url = file("model.glb")?;
            let fallbacks = [file("model.gltf")?, file(&format!("{folder}.gltf"))?];
            if solid.contains(name) {
                let found = models
                    .entry(name)
                    .or_insert_with(|| first_of(files, &url, &fallbacks).map(|file| file.name().to_owned()));
                let url = found
                    .clone()
                    .map(Some)
                    .or_else(|problem| if problem.code.may_pass() { Err(problem) } else { Ok(None) })?;
                if url.is_some() {
                    colliders.push(Collider { url, optional: true, ..Collider::new(ColliderKind::Model, transform) });
                }
            }
            object.kind = Some("model".to_owned());
            object.url = Some(url);
            object.settings = Settings::from_iter([("fallbacks".to_owned(), fallbacks.into())]);
        }
        objects.push(object);
    }
    let layer = &mut space.base_layer;
    let of_capture =
        layer.splat.as_ref().map(|_| Collider { kind: ColliderKind::Splat, ..cuboid(DVec3::ZERO, DVec3::ONE) });
    layer.colliders.get_or_insert_with(|| Vec::from_iter(of_capture)).extend(colliders);
    layer.spawn_point.get_or_insert(Pose::new(SPAWN, yaw_of(LOOKING_AT - SPAWN), 0.0));
    layer.lighting.get_or_insert(Lighting { sky: Some(Sky::default()), ..Lighting::default() });
    space.custom_layers.push(CustomLayer { id: "map".to_owned(), awaited: true, objects });
    for path in ["cinematics.json", "sounds/dialogue/dialogues.json"] {
        match story(files, map, path) {
            Ok(Story { cinematics, voices, dialogues, .. }) => {
                space.cinematics.extend(cinematics);
                space.voices.extend(voices);
                space.dialogues.extend(dialogues);
            }
            Err(problem) if problem.code.may_pass() => return Err(problem),
            Err(problem) => notes.push(problem),
        }
    }
    // A map is often copied without its sounds.
    if space.dialogues.is_empty() {
        for cinematic in &mut space.cinematics {
            cinematic.dialogue_cues.clear();
        }
    }
    Ok(notes)
}

/// The nodes that become objects. In a flat list every node but a group does. In a tree, a `Mesh` is only a part of its
/// parent's model, and a repeat is dropped.
fn placements(roots: &[Node]) -> Result<Vec<&Node>> {
    let is_flat = roots.iter().all(|node| node.children.is_empty());
    let mut pending = Vec::from_iter(roots.iter().rev());
    let mut placed = Vec::<&Node>::new();
    let mut seen = BTreeMap::new();
    while let Some(node) = pending.pop() {
        pending.extend(node.children.iter().rev());
        if node.position.length().max(node.scale.length()) >= FARTHEST {
            return Err(Problem::new(
                Code::Invalid,
                format!("the node {:?} is over 100,000 km away, or as large", node.name),
            ));
        } else if node.role.is_some() || (!is_flat && node.kind == "Mesh") {
            continue;
        }
        let spot = (&node.name, (node.position * 1000.0).round().as_i64vec3().to_array());
        match *seen.entry(spot).or_insert(placed.len()) {
            first if is_flat || first == placed.len() => placed.push(node),
            first if node.kind == "Object3D" && placed[first].kind != node.kind => placed[first] = node,
            _ => {}
        }
    }
    let message = format!("it has {} placements, and the limit is {MAX_OBJECTS}", placed.len());
    if placed.len() > MAX_OBJECTS { Err(Problem::new(Code::TooLarge, message)) } else { Ok(placed) }
}

fn safety_floor() -> Vec<Collider> {
    let wall = |outward: DVec3| {
        let size = DVec3::select(outward.cmpeq(DVec3::ZERO), FENCED, DVec3::ONE);
        cuboid(outward * (FENCED + 1.0) / 2.0 + DVec3::Y * (FLOOR_LEVEL + FENCED.y / 2.0), size)
    };
    let floor = cuboid(DVec3::Y * (FLOOR_LEVEL - 0.5), FENCED.with_y(1.0));
    [floor].into_iter().chain([DVec3::X, DVec3::NEG_X, DVec3::Z, DVec3::NEG_Z].map(wall)).collect()
}

fn cuboid(position: DVec3, size: DVec3) -> Collider {
    let transform = Transform { position, scale: Scale::PerAxis(size), ..Transform::default() };
    Collider::new(ColliderKind::Box, transform)
}

fn story(files: &dyn Files, map: &Blob, path: &str) -> Result<Story> {
    let url = resolve(map.name(), path)?;
    let Some(mut story) = optional::<Story>(files, &url)? else { return Ok(Story::default()) };
    if story.version != 1 {
        return Err(Problem::new(Code::Unsupported, "only version 1 is read").in_file(url).at("version"));
    }
    for voice in &mut story.voices {
        voice.language.get_or_insert_with(|| "fr".to_owned());
    }
    let subtitles = story.voices.iter_mut().flat_map(|voice| voice.subtitles.values_mut());
    for path in subtitles.chain(story.dialogues.iter_mut().flat_map(|dialogue| &mut dialogue.audio)) {
        *path = resolve(map.name(), path.trim_start_matches('/'))?;
    }
    Ok(story)
}

fn optional<T: DeserializeOwned>(files: &dyn Files, url: &str) -> Result<Option<T>> {
    match files.open(url) {
        Err(problem) if problem.code == Code::Unreadable => Ok(None),
        file => json::read(&file?).map(Some),
    }
}
