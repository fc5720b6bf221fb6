//! What a click on the scene does.

use enfilade_messages::definition::{Connector, Keyframe};
use enfilade_messages::geometry::{Bounds, Scale, Transform, yaw_of};
use enfilade_messages::id::SpaceId;
use enfilade_messages::passage::Aperture;
use enfilade_messages::place::Place;
use enfilade_render::Frame;
use glam::DVec3;

use super::door_edits::DOOR;
use super::{Editor, EditorNotice};

/// What faces within so many degrees of a wall's direction is made square to it.
const SNAP_DEGREES: f64 = 30.0;
/// How far to each side of a click, in radians, the lie of a surface is looked at.
const NORMAL_PROBE_RADIANS: f64 = 0.04;
/// How far past a door's plane a click is still on its sill, in metres.
const SILL_METRES: f64 = 0.5;
/// How fast a recorded path goes, in metres and in degrees a second.
const PATH_SPEED: (f64, f64) = (1.0, 35.0);

#[derive(Default)]
pub(in crate::explorer) struct Tool {
    pub kind: ToolKind,
    /// What has been clicked with it so far, and where a camera path has been.
    pub marks: Vec<Mark>,
    pub views: Vec<Keyframe>,
    pub typed: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(in crate::explorer) enum ToolKind {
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
pub(in crate::explorer) struct Mark {
    pub layer: SpaceId,
    pub point: DVec3,
    /// The floor under it.
    pub floor: DVec3,
    /// The yaw that faces whoever clicked it.
    pub facing: f64,
    /// The yaw that the surface there faces, if it is upright.
    pub outward: f64,
}

impl Mark {
    /// What is seen in a direction, in a scene that is in the layer's frame, unless that is through a door.
    pub(in crate::explorer) fn seen(layer: &SpaceId, scene: &Frame, place: &Place, direction: DVec3) -> Option<Self> {
        let point = scene.touch(place, direction)?;
        let eye = scene.camera.scene_from_camera.translation;
        let is_beyond = |door: &Connector| {
            let Aperture { half_size, .. } = door.aperture();
            let [from, to] = [eye, point].map(|it| door.aperture().local(it));
            from.z > 0.0 && to.z < -SILL_METRES && Bounds { min: -half_size, max: half_size }.meets(from, to)
        };
        if place.connectors().iter().filter(|it| it.is_door()).any(is_beyond) {
            return None;
        }
        let mark = Self::at(layer, place, point, eye);
        let [left, right] = [NORMAL_PROBE_RADIANS, -NORMAL_PROBE_RADIANS]
            .map(|radians| scene.touch(place, direction.rotate_y(radians)));
        let outward =
            left.zip(right).map(|(left, right)| snapped_to_walls(yaw_of((right - left).cross(DVec3::Y)), place));
        Some(Self { outward: outward.unwrap_or(mark.facing), ..mark })
    }

    pub(in crate::explorer) fn at(layer: &SpaceId, place: &Place, point: DVec3, eye: DVec3) -> Self {
        // A wall's collider stands proud of it, so the floor is looked for a little way in front.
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
    /// The first ten have the digit keys, from 1 to 0.
    pub(in crate::explorer) const ALL: [Self; 13] = [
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

    /// The id of the message that names it. Those that say what to do next begin the same.
    pub(in crate::explorer) fn title(self) -> String {
        format!("tool-{self:?}").to_lowercase()
    }

    /// Whether it changes only the world's file.
    pub(in crate::explorer) fn works_on_a_server(self) -> bool {
        matches!(self, Self::Select | Self::Corridor | Self::Waypoint)
    }

    /// The box that it would leave at a mark.
    pub(in crate::explorer) fn ghost(self, mark: &Mark) -> Option<Transform> {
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
    /// Whether it has all that it needs of one layer, and goes on in another.
    pub(in crate::explorer) fn is_half_done(&self) -> bool {
        match self.kind {
            ToolKind::Corridor | ToolKind::Portal | ToolKind::Door => self.marks.len() == 1,
            ToolKind::Points => self.marks.len() >= 3,
            _ => false,
        }
    }

    /// Adds a view to a camera path, at a time that makes the move to it an easy one.
    pub(in crate::explorer) fn add_view(&mut self, position: DVec3, gaze: DVec3) {
        let time = self.views.last().map_or(0.0, |last| {
            let metres = last.position.distance(position);
            let degrees = gaze.angle_between(last.target - last.position).to_degrees();
            last.time + (metres / PATH_SPEED.0).max(degrees / PATH_SPEED.1).max(1.5).ceil()
        });
        self.views.push(Keyframe { time, position, target: position + gaze * 3.0 });
    }
}

impl Editor {
    pub(in crate::explorer) fn select_tool(&mut self, kind: ToolKind, place: &Place) {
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

    /// Gives the tool a point. If that was the last that it needed, it does its work and is put down.
    pub(in crate::explorer) fn mark(&mut self, mark: Mark, sign: &str) {
        let Tool { kind, marks, .. } = &mut self.tool;
        let is_across = marks.first().is_some_and(|first| first.layer != mark.layer);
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

    /// Whether the tool, which cannot tell by itself when it has enough, could be told that it has.
    pub(in crate::explorer) fn can_finish(&self) -> bool {
        match self.tool.kind {
            ToolKind::Boundary => self.tool.marks.len() >= 3,
            ToolKind::Path => self.tool.views.len() >= 2,
            ToolKind::Scale => self.scale_factor().is_some(),
            _ => false,
        }
    }

    pub(in crate::explorer) fn finish(&mut self) {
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

/// A length as it is typed: in metres unless it has a unit, and with a point or a comma.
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
