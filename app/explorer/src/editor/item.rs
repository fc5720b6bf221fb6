//! The items of a layer that the editor can select and move, and how each is read from and written to its file.

use enfilade_authoring::draft::{rounded, value_at};
use enfilade_messages::definition::{Keyframe, Waypoint};
use enfilade_messages::furnishing::{AssetInfo, SceneState};
use enfilade_messages::geometry::{Bounds, Pose, Scale, Transform, yaw_of};
use enfilade_messages::id::SpaceId;
use enfilade_messages::place::Place;
use glam::{DQuat, DVec2, DVec3, Vec3Swizzles};
use serde::Deserialize;
use serde_json::{Value, json};

use super::parsed_documents::ParsedDocuments;

/// One of the two files that describe a layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Document {
    World,
    Space,
}

/// Where an item is written. Both boxes of a corridor share a JSON pointer, as do all corners of a boundary, and `kind`
/// tells them apart.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Address {
    pub document: Document,
    pub pointer: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Layer,
    Space,
    Spawn,
    Connector,
    Entry,
    Exit,
    Waypoint,
    Corner(usize),
    Collider,
    Crop,
    Erase,
    Object,
    Keyframe(usize),
}

/// How the gizmo may resize an item.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sizing {
    Fixed,
    Even,
    ByFace,
}

#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub address: Address,
    pub name: String,
    /// A second line for the item's label, such as where it leads.
    pub note: String,
    /// The item's transform in the space frame. A layer or a space has none.
    pub transform: Option<Transform>,
    /// The item's box in its own frame. A point has none.
    pub bounds: Option<Bounds>,
}

impl Kind {
    /// The id of the message that names this kind.
    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Layer => "item-layer",
            Self::Space => "item-space",
            Self::Spawn => "item-spawn",
            Self::Connector => "item-connector",
            Self::Entry => "item-entry",
            Self::Exit => "item-exit",
            Self::Waypoint => "item-waypoint",
            Self::Corner(_) => "item-boundary",
            Self::Collider => "item-collider",
            Self::Crop => "item-crop",
            Self::Erase => "item-erase",
            Self::Object => "item-object",
            Self::Keyframe(_) => "item-keyframe",
        }
    }

    pub(crate) fn sizing(self) -> Sizing {
        match self {
            Self::Connector | Self::Entry | Self::Exit | Self::Collider | Self::Crop | Self::Erase => Sizing::ByFace,
            Self::Waypoint | Self::Object => Sizing::Even,
            _ => Sizing::Fixed,
        }
    }

    pub(crate) fn can_turn(self) -> bool {
        !matches!(self, Self::Entry | Self::Exit | Self::Corner(_))
    }

    /// Whether an item of this kind belongs on a surface, and not in the air.
    pub(crate) fn stands(self) -> bool {
        !matches!(self, Self::Crop | Self::Erase | Self::Keyframe(_))
    }

    /// Reads the transform from a record of this kind. A boundary's corners are put at the height `floor`.
    pub(super) fn read(self, record: &Value, floor: f64) -> Option<Transform> {
        let facing =
            |position: glam::DVec4, yaw: f64, size| Transform::new(position, DVec3::Y * yaw, Scale::Uniform(size));
        let cube = |value: &Value| Option::<Transform>::deserialize(value).ok().map(Option::unwrap_or_default);
        match self {
            Self::Layer | Self::Space => None,
            Self::Connector | Self::Collider | Self::Object => cube(&record["transform"]),
            Self::Crop | Self::Erase => cube(record),
            Self::Spawn => Pose::deserialize(record).ok().map(|pose| facing(pose.point(), pose.yaw, 1.0)),
            Self::Waypoint => Waypoint::deserialize(record)
                .ok()
                .map(|it| facing(it.position.0, it.yaw.unwrap_or(0.0), 2.0 * it.radius)),
            Self::Entry | Self::Exit => Bounds::deserialize(&record[self.end()])
                .ok()
                .map(|bounds| Transform::new(bounds.centre(), DVec3::ZERO, Scale::PerAxis(bounds.size()))),
            Self::Corner(index) => DVec2::deserialize(&record["points"][index])
                .ok()
                .map(|at| facing([at.x, floor, at.y, 0.0].into(), 0.0, 1.0)),
            Self::Keyframe(index) => Keyframe::deserialize(&record["cameraKeyframes"][index])
                .ok()
                .map(|it| facing(it.position.extend(0.0), yaw_of(it.target - it.position), 1.0)),
        }
    }

    /// Writes the change from one transform to another into a record, leaving its other fields alone.
    pub(super) fn write(self, record: &mut Value, from: &Transform, to: &Transform) {
        let before = rounded(json!(from), 3);
        let after = rounded(json!(to), 3);
        let turn = to.turn() * from.turn().inverse();
        let mut set = |pointer: &str, value: Value| *value_at(record, pointer) = rounded(value, 3);
        let has_changed = |key: &&str| before[key] != after[key];
        match self {
            Self::Layer | Self::Space => {}
            Self::Connector | Self::Collider | Self::Object | Self::Crop | Self::Erase => {
                let within = if matches!(self, Self::Crop | Self::Erase) { "" } else { "/transform" };
                for key in ["position", "rotation", "scale"].into_iter().filter(has_changed) {
                    set(&format!("{within}/{key}"), after[key].clone());
                }
            }
            Self::Spawn | Self::Waypoint => {
                set("/position", after["position"].clone());
                if self == Self::Spawn || has_changed(&"rotation") {
                    set("/yaw", json!(yaw_of(to.turn() * DVec3::Z)));
                }
                if has_changed(&"scale") {
                    set("/radius", json!(to.scale.per_axis().x / 2.0));
                }
            }
            Self::Entry | Self::Exit => {
                let half = to.scale.per_axis() / 2.0;
                set(&format!("/{}/min", self.end()), json!(to.position - half));
                set(&format!("/{}/max", self.end()), json!(to.position + half));
            }
            Self::Corner(index) => set(&format!("/points/{index}"), json!(to.position.xz())),
            Self::Keyframe(index) => move_keyframe(&mut record["cameraKeyframes"][index], to.position, turn),
        }
    }

    fn end(self) -> &'static str {
        if self == Self::Entry { "entryBox" } else { "exitBox" }
    }
}

fn move_keyframe(record: &mut Value, eye: DVec3, turn: DQuat) {
    if let Ok(Keyframe { position, target, .. }) = Keyframe::deserialize(&*record) {
        record["position"] = rounded(json!(eye), 3);
        record["target"] = rounded(json!(eye + turn * (target - position)), 3);
    }
}

/// Lists all the items of a layer.
pub(super) fn all(
    parsed: &ParsedDocuments,
    key: &SpaceId,
    place: &Place,
    scene_state: Option<&SceneState>,
) -> Vec<Item> {
    let mut items = Vec::new();
    let mut add = |document, pointer: &str, kind: Kind, record: &Value, name: String| {
        let bounds = match kind.sizing() {
            Sizing::ByFace => Some(Bounds::UNIT),
            _ => scene_state
                .filter(|_| kind == Kind::Object)
                .and_then(|scene_state| object_bounds(pointer, place, scene_state)),
        };
        let note = note(kind, record);
        let transform = kind.read(record, place.spawn.position.y);
        items.push(Item {
            address: Address { document, pointer: pointer.to_owned(), kind },
            name,
            note,
            transform,
            bounds,
        });
    };
    let world = parsed.tree(Document::World, key).unwrap_or(&Value::Null);
    let space = parsed.tree(Document::Space, key).unwrap_or(&Value::Null);
    let layer = list(world, "/layers").find(|(_, layer)| layer["key"] == *key.0);
    if let Some((at, layer)) = &layer {
        add(Document::World, at, Kind::Layer, layer, key.to_string());
    }
    if space.is_object() {
        add(Document::Space, "", Kind::Space, space, place.space_def.id.to_string());
    }
    // The spawn is edited in the world's file if the layer has one there, or if the space's file is a server's.
    let usual = json!(place.spawn);
    match layer.as_ref().filter(|(_, layer)| layer["spawn"].is_object() || parsed.is_served) {
        Some((at, layer)) => add(
            Document::World,
            &format!("{at}/spawn"),
            Kind::Spawn,
            layer.get("spawn").unwrap_or(&usual),
            String::new(),
        ),
        None => add(Document::Space, SPAWN, Kind::Spawn, space.pointer(SPAWN).unwrap_or(&usual), String::new()),
    }
    for (at, connector) in list(space, "/baseLayer/connectors") {
        add(Document::Space, &at, Kind::Connector, connector, text(&connector["id"]));
    }
    for (at, corridor) in list(world, "/corridors") {
        for (end, kind) in [("fromLayer", Kind::Entry), ("toLayer", Kind::Exit)] {
            if corridor[end] == *key.0 {
                add(Document::World, &at, kind, corridor, text(&corridor["key"]));
            }
        }
    }
    for (at, waypoint) in layer.iter().flat_map(|(at, _)| list(world, &format!("{at}/waypoints"))) {
        add(Document::World, &at, Kind::Waypoint, waypoint, text(waypoint.get("name").unwrap_or(&waypoint["key"])));
    }
    for (at, boundary) in list(space, "/baseLayer/boundaries") {
        for index in 0..list(boundary, "/points").count() {
            add(Document::Space, &at, Kind::Corner(index), boundary, (index + 1).to_string());
        }
    }
    for (at, collider) in list(space, "/baseLayer/colliders").filter(|(_, collider)| collider["type"] != "splat") {
        add(Document::Space, &at, Kind::Collider, collider, text(&collider["type"]));
    }
    if let Some(crop) = space.pointer(CROP) {
        add(Document::Space, CROP, Kind::Crop, crop, String::new());
    }
    for (at, eraser) in list(space, "/baseLayer/splat/erase") {
        add(Document::Space, &at, Kind::Erase, eraser, String::new());
    }
    for (at, object) in list(space, "/customLayers").flat_map(|(at, _)| list(space, &format!("{at}/objects"))) {
        add(Document::Space, &at, Kind::Object, object, text(object.get("id").unwrap_or(&object["type"])));
    }
    for (at, path) in list(space, "/cinematics") {
        for index in 0..list(path, "/cameraKeyframes").count() {
            add(Document::Space, &at, Kind::Keyframe(index), path, format!("{} {}", text(&path["id"]), index + 1));
        }
    }
    items
}

pub(super) const SPAWN: &str = "/baseLayer/spawnPoint";
pub(super) const CROP: &str = "/baseLayer/splat/crop";

/// Each element of the list at a JSON pointer, with the element's own pointer.
pub(super) fn list<'a>(tree: &'a Value, pointer: &str) -> impl Iterator<Item = (String, &'a Value)> + use<'a> {
    let elements = tree.pointer(pointer).and_then(Value::as_array);
    let pointer = pointer.to_owned();
    elements.into_iter().flatten().enumerate().map(move |(index, element)| (format!("{pointer}/{index}"), element))
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().replace(char::is_control, " ")
}

fn note(kind: Kind, record: &Value) -> String {
    let parts = match kind {
        Kind::Connector => list(record, "/connectorInfo/to")
            .take(3)
            .map(|(_, to)| format!("{} · {}", text(&to["spaceId"]), text(&to["type"])))
            .collect(),
        Kind::Entry | Kind::Exit => {
            let far = text(&record[if kind == Kind::Entry { "toLayer" } else { "fromLayer" }]);
            let style = record["style"].as_str().unwrap_or("seamless");
            let millis = record["cooldownMillis"].as_f64();
            vec![format!("{far} · {style} · {} s", millis.unwrap_or(0.0) / 1000.0)]
        }
        Kind::Keyframe(index) => vec![format!("{} s", record["cameraKeyframes"][index]["time"])],
        _ => Vec::new(),
    };
    parts.join(", ")
}

/// The box of the object at a JSON pointer, once it has loaded.
fn object_bounds(pointer: &str, place: &Place, scene_state: &SceneState) -> Option<Bounds> {
    let mut indices = pointer.split('/').filter_map(|step| step.parse::<usize>().ok());
    let layer = indices.next()?;
    let index = indices.next()?;
    let path = format!("customLayers[{layer}].objects[{index}]");
    let object = place.object_defs().objects.iter().skip(index).find(|object| object.path == path)?;
    match scene_state.asset(object.form?)?.info {
        AssetInfo::Form { bounds, .. } => bounds,
        _ => None,
    }
}
