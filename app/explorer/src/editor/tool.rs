//! The editor's tools: each collects clicks on the scene, and makes a transaction when it has enough.

use enfilade_messages::definition::{Connector, Keyframe};
use enfilade_messages::geometry::{Bounds, Scale, Transform, yaw_of};
use enfilade_messages::id::SpaceId;
use enfilade_messages::passage::Aperture;
use enfilade_messages::place::Place;
use enfilade_render::Frame;
use glam::DVec3;

use super::door_edits::DOOR;
use super::{Editor, EditorNotice};

/// A yaw within this angle of a wall's direction is snapped square to the wall.
const SNAP_DEGREES: f64 = 30.0;
/// How far to each side of a click the surface is sampled, to find which way it faces.
const NORMAL_PROBE_RADIANS: f64 = 0.04;
/// How far past a door's plane a click is still on its sill.
const SILL_METRES: f64 = 0.5;
/// How fast the camera moves and turns along a recorded path.
const PATH_METRES_PER_SEC: f64 = 1.0;
const PATH_DEGREES_PER_SEC: f64 = 35.0;

#[derive(Default)]
pub(crate) struct Tool {
    pub kind: ToolKind,
    /// The points clicked so far.
    pub marks: Vec<Mark>,
    /// The keyframes of the camera path being recorded.
    pub views: Vec<Keyframe>,
    pub typed: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum ToolKind {
    #[default]
    Select,
    Corridor,
    Portal,
    Door,
    Points,
    Waypoint,
    Boundary,
    Collider,
    Erase,
    Scale,
    Path,
    Crop,
    Sign,
    File,
}

/// A point that has been clicked.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Mark {
    pub layer: SpaceId,
    pub point: DVec3,
    /// The point of the floor under `point`.
    pub floor: DVec3,
    /// The yaw that faces the camera that it was clicked from.
    pub facing: f64,
    /// The yaw that the surface there faces, if it is upright.
    pub outward: f64,
}

impl Mark {
    /// Marks the surface seen in a direction, unless that is through a door. `scene` must be in the layer's frame.
    pub(crate) fn seen(layer: &SpaceId, scene: &Frame, place: &Place, direction: DVec3) -> Option<Self> {
        let point = scene.touch(place, direction)?;
        let eye = scene.camera.scene_from_camera.translation;
        let is_beyond = |door: &Connector| {
            let Aperture { half_size, .. } = door.aperture();
            let from = door.aperture().local(eye);
            let to = door.aperture().local(point);
            from.z > 0.0 && to.z < -SILL_METRES && Bounds { min: -half_size, max: half_size }.meets(from, to)
        };
        if place.connectors().iter().filter(|it| it.is_door()).any(is_beyond) {
            return None;
        }
        let mark = Self::at(layer, place, point, eye);
        let left = scene.touch(place, direction.rotate_y(NORMAL_PROBE_RADIANS));
        let right = scene.touch(place, direction.rotate_y(-NORMAL_PROBE_RADIANS));
        let outward =
            left.zip(right).map(|(left, right)| snapped_to_walls(yaw_of((right - left).cross(DVec3::Y)), place));
        Some(Self { outward: outward.unwrap_or(mark.facing), ..mark })
    }

    pub(crate) fn at(layer: &SpaceId, place: &Place, point: DVec3, eye: DVec3) -> Self {
        // A wall's collider sticks out from the wall, so the floor is looked for a little way in front.
        let above = point + (eye - point).with_y(0.0).normalize_or_zero() * 0.3 + DVec3::Y * 0.3;
        let drop = place.obstruction(above, above - DVec3::Y * 10.0).filter(|&share| share > 0.0);
        let level = drop.map_or(point.y, |share| above.y - 10.0 * share);
        let facing = snapped_to_walls(yaw_of(eye - point), place);
        Self { layer: layer.clone(), point, floor: point.with_y(level), facing, outward: facing }
    }
}

fn snapped_to_walls(yaw: f64, place: &Place) -> f64 {
    let askew = (yaw - place.heading() + 45.0).rem_euclid(90.0) - 45.0;
    ((yaw - if askew.abs() < SNAP_DEGREES { askew } else { 0.0 }) * 10.0).round() / 10.0
}

impl ToolKind {
    /// The tools in the palette's order. The first ten have the digit keys, from 1 to 0.
    pub(crate) const ALL: [Self; 13] = [
        Self::Corridor,
        Self::Portal,
        Self::Door,
        Self::Points,
        Self::Waypoint,
        Self::Boundary,
        Self::Collider,
        Self::Erase,
        Self::Scale,
        Self::Path,
        Self::Crop,
        Self::Sign,
        Self::File,
    ];

    /// The id of the message that names the tool. The ids of its instructions begin with this.
    pub(crate) fn title(self) -> String {
        format!("tool-{self:?}").to_lowercase()
    }

    /// Whether the tool changes only the world's file.
    pub(crate) fn works_on_a_server(self) -> bool {
        matches!(self, Self::Select | Self::Corridor | Self::Waypoint)
    }

    /// The box that the tool would leave at a mark, for a preview.
    pub(crate) fn ghost(self, mark: &Mark) -> Option<Transform> {
        match self {
            Self::Corridor => {
                Some(Transform::new(mark.corridor().centre(), DVec3::ZERO, Scale::PerAxis(mark.corridor().size())))
            }
            Self::Door | Self::Portal => Some(mark.cube(DOOR)),
            Self::Collider => Some(mark.cube(DVec3::ONE)),
            _ => None,
        }
    }
}

impl Tool {
    /// Whether the tool has all its marks in one layer, and needs the rest in another.
    pub(crate) fn is_half_done(&self) -> bool {
        match self.kind {
            ToolKind::Corridor | ToolKind::Portal | ToolKind::Door => self.marks.len() == 1,
            ToolKind::Points => self.marks.len() >= 3,
            _ => false,
        }
    }

    /// Adds a keyframe to the camera path, late enough that the move to it is gentle.
    pub(crate) fn add_view(&mut self, position: DVec3, gaze: DVec3) {
        let time = self.views.last().map_or(0.0, |last| {
            let metres = last.position.distance(position);
            let degrees = gaze.angle_between(last.target - last.position).to_degrees();
            last.time + (metres / PATH_METRES_PER_SEC).max(degrees / PATH_DEGREES_PER_SEC).max(1.5).ceil()
        });
        self.views.push(Keyframe { time, position, target: position + gaze * 3.0 });
    }
}

impl Editor {
    pub(crate) fn select_tool(&mut self, kind: ToolKind, place: &Place) {
        if self.is_local() || kind.works_on_a_server() {
            self.select(None);
            self.candidate = None;
            self.tool = Tool { kind, ..Tool::default() };
        }
        if self.tool.kind == ToolKind::Crop {
            self.tool = Tool::default();
            self.transact(|transaction| transaction.add_crop(place));
        }
    }

    /// Gives the tool a point. If that was the last that it needed, the tool makes its change and is deselected.
    pub(crate) fn mark(&mut self, mark: Mark, sign: &str) {
        let Tool { kind, marks, .. } = &mut self.tool;
        let is_across = marks.first().is_some_and(|first| first.layer != mark.layer);
        // First the earlier marks are dropped if the new one cannot follow them.
        match (*kind, marks.len()) {
            (ToolKind::Door, 1) | (ToolKind::Points, 3) if !is_across => {
                return self.notices.push(EditorNotice::Info("edit-other-layer", String::new()));
            }
            (ToolKind::Points, 4..) if marks[3].layer != mark.layer => marks.truncate(3),
            (ToolKind::Points, ..3) | (ToolKind::Boundary | ToolKind::Scale, _) if is_across => marks.clear(),
            (ToolKind::Scale, 2) | (ToolKind::File, _) => marks.clear(),
            (ToolKind::Select | ToolKind::Path, _) => return,
            _ => {}
        }
        marks.push(mark);
        match (*kind, marks.clone()) {
            (ToolKind::Corridor, marks) if marks.len() == 2 => {
                self.transact(|it| it.add_corridor(&marks[0], &marks[1]))
            }
            (ToolKind::Portal, marks) if marks.len() == 2 => self.transact(|it| it.add_portals([&marks[0], &marks[1]])),
            (ToolKind::Door, marks) if marks.len() == 2 => {
                self.transact_in_background(move |it| it.join_by_doors(&marks[0], &marks[1]))
            }
            (ToolKind::Points, marks) if marks.len() == 6 => {
                self.transact_in_background(move |it| it.join_by_points(&marks))
            }
            (ToolKind::Waypoint, marks) => self.transact(|it| it.add_waypoint(&marks[0])),
            (ToolKind::Collider, marks) => self.transact(|it| it.add_collider(&marks[0])),
            (ToolKind::Erase, marks) => self.transact(|it| it.add_eraser(&marks[0])),
            (ToolKind::Sign, marks) => self.transact(|it| it.add_sign(&marks[0], sign)),
            _ => return,
        }
        self.tool = Tool::default();
    }

    /// Whether a tool that the user must finish by hand has enough to be finished.
    pub(crate) fn can_finish(&self) -> bool {
        match self.tool.kind {
            ToolKind::Boundary => self.tool.marks.len() >= 3,
            ToolKind::Path => self.tool.views.len() >= 2,
            ToolKind::Scale => self.scale_factor().is_some(),
            _ => false,
        }
    }

    pub(crate) fn finish(&mut self) {
        if self.can_finish() {
            let factor = self.scale_factor();
            let Tool { kind, marks, views, .. } = std::mem::take(&mut self.tool);
            self.transact(|transaction| match (kind, factor) {
                (ToolKind::Scale, Some(factor)) => transaction.rescale(factor),
                (ToolKind::Path, _) => transaction.add_path(&views),
                _ => transaction.add_boundary(&marks),
            });
        }
    }

    fn scale_factor(&self) -> Option<f64> {
        let [from, to] = &self.tool.marks[..] else { return None };
        Some(metres_in(&self.tool.typed)? / from.point.distance(to.point))
            .filter(|factor| (1e-3..=1e3).contains(factor))
    }
}

/// Parses a typed length. It is in metres unless it has a unit, and its decimal mark is a point or a comma.
fn metres_in(typed: &str) -> Option<f64> {
    let typed = typed.trim().to_lowercase().replace(',', ".");
    let units = [
        ("mm", 0.001),
        ("cm", 0.01),
        ("m", 1.0),
        ("ft", 0.3048),
        ("'", 0.3048),
        ("in", 0.0254),
        ("\"", 0.0254),
        ("", 1.0),
    ];
    let (number, unit) = units.iter().find_map(|(name, unit)| Some((typed.strip_suffix(name)?, unit)))?;
    Some(number.trim().parse::<f64>().ok()? * unit).filter(|metres| metres.is_normal() && *metres > 0.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_length_is_read_as_people_type_it() {
        let lengths = ["2.5", " 2,5 M", "250cm", "2500 mm", "10 ft", "100\""].map(metres_in);
        assert_eq!(lengths, [2.5, 2.5, 2.5, 2.5, 3.048, 2.54].map(Some));
        assert_eq!(["", "m", "-1", "0", "nan", "inf", "2 furlongs", "1,000.5"].map(metres_in), [None; 8]);
    }
}
