//! The transactions that add something to a world: corridors, portals, waypoints, colliders, objects and layers.

use std::path::Path;

use enfilade_assets::source::{extension, relative, stem};
use enfilade_authoring::draft::{CONNECTORS, list_at, rounded, unbake, unused, value_at};
use enfilade_messages::definition::{Connector, ConnectorInfo, Keyframe, Link, LinkKind, Target};
use enfilade_messages::geometry::{Bounds, Scale, Transform};
use enfilade_messages::place::Place;
use enfilade_messages::{Code, Problem, Result};
use glam::{DAffine3, DVec3, Vec3Swizzles};
use serde_json::{Value, json};

use super::item::{CROP, list};
use super::{Address, Document, EditorNotice, Kind, Mark, Transaction};

const COLLIDERS: &str = "/baseLayer/colliders";
/// A corridor's box reaches a little under the floor, so that feet are well inside it.
const CORRIDOR: Bounds = Bounds { min: DVec3::new(-0.6, -0.2, -0.6), max: DVec3::new(0.6, 2.2, 0.6) };
const PORTAL: DVec3 = DVec3::new(1.0, 2.0, 0.4);
/// How far a flat object is put from the wall that it hangs on.
const WALL_OFFSET_METRES: f64 = 0.06;

impl Mark {
    /// The box of a corridor that begins or ends here.
    pub(crate) fn corridor(&self) -> Bounds {
        Bounds { min: self.floor + CORRIDOR.min, max: self.floor + CORRIDOR.max }
    }

    /// A box of this size that stands on the floor here.
    pub(crate) fn cube(&self, size: DVec3) -> Transform {
        Transform::new(self.floor + DVec3::Y * size.y / 2.0, DVec3::Y * self.facing, Scale::PerAxis(size))
    }

    fn on_wall(&self) -> Transform {
        let facing = Transform::new(self.point, DVec3::Y * self.outward, Scale::default());
        Transform { position: self.point + facing.turn() * DVec3::Z * WALL_OFFSET_METRES, ..facing }
    }
}

impl Transaction {
    pub(super) fn add_corridor(&mut self, entry: &Mark, exit: &Mark) -> Result<()> {
        self.declare(&entry.layer)?;
        self.declare(&exit.layer)?;
        let corridor = json!({
            "key": String::from_iter(format!("{}-{}", entry.layer, exit.layer).chars().take(56)),
            "fromLayer": entry.layer, "toLayer": exit.layer, "entryBox": entry.corridor(), "exitBox": exit.corridor(),
            "bidirectional": true, "style": "fade", "cooldownMillis": 500,
        });
        self.add(Document::World, &exit.layer, "/corridors", Kind::Exit, corridor).map(drop)
    }

    /// Adds a portal at each end. The two lead to each other.
    pub(super) fn add_portals(&mut self, ends: [&Mark; 2]) -> Result<()> {
        let mut ids = Vec::new();
        for (near, far) in [(ends[0], ends[1]), (ends[1], ends[0])] {
            self.declare(&far.layer)?;
            let link = Link { connector_id: ids.last().cloned(), ..Link::new(LinkKind::Portal, far.layer.clone()) };
            let id = format!("to-{}", far.layer);
            let connector_info = ConnectorInfo { to: vec![link] };
            let portal = json!(Connector { id, transform: near.cube(PORTAL), connector_info });
            ids.push(self.add(Document::Space, &near.layer, CONNECTORS, Kind::Connector, portal)?);
        }
        // The second portal had no id when the first was added, so the first's link is completed now.
        self.change(Document::Space, &ends[0].layer, |space| {
            let first = list_at(space, CONNECTORS).iter_mut().find(|connector| connector["id"] == ids[0]);
            if let Some(first) = first {
                *value_at(first, "/connectorInfo/to/0/connectorId") = ids[1].as_str().into();
            }
        })
    }

    pub(super) fn add_waypoint(&mut self, mark: &Mark) -> Result<()> {
        let waypoint = json!({
            "key": "waypoint", "position": mark.floor, "radius": 1.5, "yaw": mark.facing - 180_f64.copysign(mark.facing),
            "unlockedByDefault": true, "global": true,
        });
        let list = format!("{}/waypoints", self.declare(&mark.layer)?);
        self.add(Document::World, &mark.layer, &list, Kind::Waypoint, waypoint).map(drop)
    }

    pub(super) fn add_boundary(&mut self, corners: &[Mark]) -> Result<()> {
        let boundary = json!({ "points": Vec::from_iter(corners.iter().map(|corner| corner.floor.xz())) });
        self.add_here("/baseLayer/boundaries", Kind::Corner(0), boundary)
    }

    pub(super) fn add_collider(&mut self, mark: &Mark) -> Result<()> {
        self.change(Document::Space, &mark.layer, |space| {
            // Listing a solid collider turns off those made from the capture, unless the list names them too.
            let is_implied = list(space, COLLIDERS).all(|(_, collider)| collider["type"] == "clear");
            if is_implied && space["baseLayer"]["splat"].is_object() {
                list_at(space, COLLIDERS).push(json!({ "type": "splat" }));
            }
        })?;
        self.add_here(COLLIDERS, Kind::Collider, json!({ "type": "box", "transform": mark.cube(DVec3::ONE) }))
    }

    pub(super) fn add_eraser(&mut self, mark: &Mark) -> Result<()> {
        let size = Scale::PerAxis(DVec3::splat(0.5));
        let capture = self.capture()?;
        self.add_here(
            &format!("{capture}/erase"),
            Kind::Erase,
            json!(Transform::new(mark.point, DVec3::Y * mark.facing, size)),
        )
    }

    /// Adds a crop box round the bulk of the capture, square to its walls, unless there is one already.
    pub(super) fn add_crop(&mut self, place: &Place) -> Result<()> {
        let turn = DAffine3::from_rotation_y(place.heading().to_radians());
        let solids = place.colliders.boxes.iter().filter(|solid| !solid.is_fence).flat_map(|solid| solid.corners());
        let corners = solids
            .map(|corner| place.colliders.origin + corner.as_dvec3())
            .filter(|&it| place.bulk.distance_to(it) < 0.5);
        let mut corners = Vec::from_iter(corners);
        if corners.is_empty() {
            corners = place.bulk.corners().into();
        }
        let bounds = Bounds::around(corners.into_iter().map(|corner| turn.inverse().transform_point3(corner)));
        let crop =
            Transform::new(bounds.centre(), DVec3::ZERO, Scale::PerAxis((bounds.size() * 10.0).ceil() / 10.0 + 0.6))
                .then(turn);
        self.capture()?;
        self.added = Some(Address { document: Document::Space, pointer: CROP.to_owned(), kind: Kind::Crop });
        self.change(Document::Space, &self.layer.clone(), |space| {
            if space.pointer(CROP).is_none() {
                unbake(space);
                *value_at(space, CROP) = rounded(json!(crop), 2);
            }
        })
    }

    pub(super) fn add_path(&mut self, views: &[Keyframe]) -> Result<()> {
        self.add_here("/cinematics", Kind::Keyframe(0), json!({ "id": "path", "cameraKeyframes": views }))
    }

    pub(super) fn add_sign(&mut self, mark: &Mark, text: &str) -> Result<()> {
        self.add_object(json!({ "id": "sign", "type": "text", "text": text, "transform": mark.on_wall() }))
    }

    /// A capture or a space becomes a layer, unless an object is wanted. Anything else becomes an object at the `mark`.
    pub(crate) fn add_file(&mut self, url: &str, mark: &Mark, wants_object: bool) -> Result<()> {
        self.joiner.library.files.open(url)?;
        let kind = match &*extension(url) {
            "png" | "jpg" | "jpeg" | "webp" | "ktx2" => "image",
            "mp4" | "webm" | "mkv" | "avi" | "mov" | "mpg" | "mpeg" | "ogv" | "gif" => "video",
            "wav" | "mp3" | "ogg" | "flac" | "m4a" | "aac" => "sound",
            "obj" | "fbx" => "model",
            "glb" | "gltf" if self.joiner.library.capture(url).is_err() => "model",
            _ if wants_object => "splat",
            _ => return self.add_layer(url),
        };
        let named = relative(url, Path::new(&self.space_file(&self.layer.clone())?))?;
        let standing = json!({ "position": mark.point, "rotation": DVec3::Y * mark.facing });
        self.add_object(match kind {
            "sound" => json!({ "id": stem(url), "transform": standing, "components": [{ "name": kind, "url": named, "range": 8 }] }),
            "image" | "video" => json!({ "id": stem(url), "type": kind, "url": named, "transform": mark.on_wall() }),
            _ => json!({ "id": stem(url), "type": kind, "url": named, "transform": standing }),
        })
    }

    fn add_layer(&mut self, url: &str) -> Result<()> {
        let space_def = self.joiner.library.space_def(&Target::new(url))?;
        if let Some(splat) = &space_def.layer.splat {
            self.joiner.library.probe(&splat.url)?;
        }
        let wanted = space_def.id.0.trim().replace(|c: char| c.is_control() || "/\\#?%:".contains(c), "-");
        let key = unused(&wanted, |key| self.atlas.layer(&key.into()).is_some());
        let layer = json!({ "key": key, "map": relative(url, Path::new(&self.world))? });
        self.notice = Some(EditorNotice::Info("edit-layer-added", key));
        self.change(Document::World, &self.layer.clone(), |world| list_at(world, "/layers").push(layer))
    }

    fn add_object(&mut self, object: Value) -> Result<()> {
        let group = self.change(Document::Space, &self.layer.clone(), |space| {
            if list(space, "/customLayers").next().is_none() {
                space["customLayers"] = json!([{ "id": "objects" }]);
            }
            list(space, "/customLayers").count() - 1
        })?;
        self.add_here(&format!("/customLayers/{group}/objects"), Kind::Object, object)
    }

    fn add_here(&mut self, list: &str, kind: Kind, record: Value) -> Result<()> {
        self.add(Document::Space, &self.layer.clone(), list, kind, record).map(drop)
    }

    /// The JSON pointer of the layer's capture. Fails if the layer has none.
    fn capture(&mut self) -> Result<&'static str> {
        const CAPTURE: &str = "/baseLayer/splat";
        let has_one = self.change(Document::Space, &self.layer.clone(), |space| space.pointer(CAPTURE).is_some())?;
        has_one.then_some(CAPTURE).ok_or_else(|| Problem::new(Code::NotACapture, "this space has no capture to cut"))
    }
}
