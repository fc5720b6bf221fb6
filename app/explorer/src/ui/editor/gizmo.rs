//! The gizmo: the handles on the selected item. All are shown at once, so there are no modes. A dot carries the item
//! over surfaces, arrows slide it, a ring turns it, and squares resize it.

use egui::{Color32, CursorIcon, Painter, Pos2, Rect, Shape, Stroke, Vec2};
use enfilade_messages::geometry::{Scale, Transform, yaw_of};
use glam::{DQuat, DVec3};

use super::super::theme::{ink, lamp, paper};
use super::super::viewport::{Viewport, circle};
use crate::editor::{Item, Kind, Mark, Sizing};

const AXES: [Color32; 3] =
    [Color32::from_rgb(240, 96, 88), Color32::from_rgb(120, 214, 104), Color32::from_rgb(96, 156, 255)];
/// An arrow's length, the ring's radius, and how near the pointer must be to grab a handle.
const ARROW_POINTS: f64 = 84.0;
const RING_POINTS: f64 = 56.0;
const GRAB_POINTS: f32 = 10.0;
const MIN_SIZE_METRES: f64 = 0.02;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Handle {
    Carry,
    Slide(usize),
    Turn,
    /// A face of the box, by its axis and its side, which is 1 or −1.
    Face(usize, f64),
    Grow,
}

#[derive(Clone, Copy)]
pub(super) struct Gizmo {
    kind: Kind,
    transform: Transform,
    /// The point that the item turns about and is carried by.
    pivot: DVec3,
    /// How many metres a point of the screen spans at the pivot.
    metres_per_point: f64,
    /// The offset from the pivot to the handle that resizes the item evenly.
    grow_offset: DVec3,
}

/// A handle that is being dragged.
pub(crate) struct Grip {
    gizmo: Gizmo,
    handle: Handle,
    eye: DVec3,
    /// The pointer's ray when the drag began.
    first: DVec3,
    pub from: Transform,
    pub to: Transform,
}

impl Gizmo {
    pub(super) fn of(item: &Item, viewport: &Viewport) -> Option<Self> {
        let kind = item.address.kind;
        let transform = item.transform?;
        let has_foot = kind.stands() && kind.sizing() == Sizing::ByFace;
        let pivot =
            transform.position - DVec3::Y * if has_foot { transform.scale.per_axis().y.abs() / 2.0 } else { 0.0 };
        let metres_per_point = viewport.metres_per_point(pivot);
        let right = viewport.camera.scene_from_camera.x_axis;
        let grow_offset = if kind == Kind::Waypoint {
            right * transform.scale.per_axis().x / 2.0
        } else {
            (right + DVec3::Y) * ARROW_POINTS * 0.8 * metres_per_point
        };
        Some(Self { kind, transform, pivot, metres_per_point, grow_offset })
    }

    pub(super) fn grab(self, viewport: &Viewport, at: Pos2) -> Option<Grip> {
        let handle = self.handle_at(viewport, at)?;
        Some(Grip {
            gizmo: self,
            handle,
            eye: viewport.eye(),
            first: viewport.ray(at),
            from: self.transform,
            to: self.transform,
        })
    }

    pub(super) fn paint(&self, painter: &Painter, viewport: &Viewport, pointer: Option<Pos2>) {
        let hovered = pointer
            .and_then(|at| self.handle_at(viewport, at))
            .inspect(|_| painter.ctx().set_cursor_icon(CursorIcon::Grab));
        for handle in self.handles().into_iter().rev() {
            let colour = match handle {
                _ if Some(handle) == hovered => Color32::WHITE,
                Handle::Slide(axis) | Handle::Face(axis, _) => AXES[axis],
                Handle::Turn => lamp(),
                Handle::Carry | Handle::Grow => paper(),
            };
            let lines = self.lines(handle, viewport);
            let rim = Stroke::new(1.5_f32, ink());
            match (handle, lines.first()) {
                (_, None) => {}
                (Handle::Carry, Some(&[at, _])) => _ = painter.circle(at, 7.0, colour, rim),
                (Handle::Face(..) | Handle::Grow, Some(&[at, _])) => {
                    painter.rect(
                        Rect::from_center_size(at, Vec2::splat(11.0)),
                        2,
                        colour,
                        rim,
                        egui::StrokeKind::Middle,
                    );
                }
                (Handle::Slide(_), Some(&[from, to])) => {
                    let direction = (to - from).normalized();
                    painter.line_segment([from, to], Stroke::new(3.0_f32, colour));
                    let head = [
                        direction * 8.0,
                        direction.rot90() * 6.0 - direction * 7.0,
                        direction.rot90() * -6.0 - direction * 7.0,
                    ];
                    painter.add(Shape::convex_polygon(head.map(|corner| to + corner).into(), colour, Stroke::NONE));
                }
                (Handle::Turn, _) => painter.extend(lines.iter().map(|&side| Shape::line_segment(side, (2.5, colour)))),
            }
        }
    }

    /// The item's handles. Those that are easiest to miss come first, so they win ties and are drawn on top.
    fn handles(&self) -> Vec<Handle> {
        let faces = (0..3).flat_map(|axis| [Handle::Face(axis, 1.0), Handle::Face(axis, -1.0)]);
        let mut handles = Vec::from_iter(self.kind.stands().then_some(Handle::Carry));
        match self.kind.sizing() {
            Sizing::ByFace => {
                handles.extend(faces.filter(|&face| face != Handle::Face(1, -1.0) || !self.kind.stands()))
            }
            Sizing::Even => handles.push(Handle::Grow),
            Sizing::Fixed => {}
        }
        let slides = (0..3).filter(|&axis| axis != 1 || !matches!(self.kind, Kind::Corner(_)));
        handles.extend(slides.map(Handle::Slide).chain(self.kind.can_turn().then_some(Handle::Turn)));
        handles
    }

    fn axis(&self, axis: usize) -> DVec3 {
        self.transform.turn() * DVec3::AXES[axis]
    }

    /// A handle's position, or the start of its line, and the direction that it moves in.
    fn track(&self, handle: Handle) -> (DVec3, DVec3) {
        match handle {
            Handle::Carry | Handle::Turn => (self.pivot, DVec3::Y),
            Handle::Slide(axis) => (self.pivot, self.axis(axis)),
            Handle::Grow => (self.pivot + self.grow_offset, self.grow_offset.normalize_or(DVec3::X)),
            Handle::Face(axis, side) => (
                self.transform.position + self.axis(axis) * side * self.transform.scale.per_axis()[axis].abs() / 2.0,
                self.axis(axis) * side,
            ),
        }
    }

    fn lines(&self, handle: Handle, viewport: &Viewport) -> Vec<[Pos2; 2]> {
        let (at, direction) = self.track(handle);
        match handle {
            Handle::Turn => {
                circle(at, RING_POINTS * self.metres_per_point).filter_map(|side| viewport.segment(side)).collect()
            }
            Handle::Slide(_) => viewport
                .segment([0.2, 1.0].map(|share| at + direction * share * ARROW_POINTS * self.metres_per_point))
                .into_iter()
                .collect(),
            _ => viewport.project(at).map(|at| [at; 2]).into_iter().collect(),
        }
    }

    fn handle_at(&self, viewport: &Viewport, at: Pos2) -> Option<Handle> {
        let gap = |&handle: &Handle| {
            let gaps = self.lines(handle, viewport).into_iter().map(|line| distance_to(line, at));
            gaps.fold(f32::MAX, f32::min) + if matches!(handle, Handle::Slide(_) | Handle::Turn) { 4.0 } else { 0.0 }
        };
        self.handles()
            .into_iter()
            .filter(|handle| gap(handle) < GRAB_POINTS + 2.0)
            .min_by_key(|handle| gap(handle).to_bits())
    }
}

impl Grip {
    /// Moves the item with the pointer, which looks along `ray` at a `surface`. With `snaps`, it goes by 10 cm and by
    /// 15°.
    pub(super) fn drag(&mut self, ray: DVec3, snaps: bool, surface: impl FnOnce() -> Option<Mark>) {
        let Self { gizmo, from, eye, .. } = &*self;
        let (at, direction) = self.gizmo.track(self.handle);
        let stepped = |value: f64, fine: f64, coarse: f64| {
            let step = if snaps { coarse } else { fine };
            (value / step).round() * step
        };
        let travel =
            || Some(stepped(along(at, direction, *eye, ray)? - along(at, direction, *eye, self.first)?, 0.01, 0.1));
        let moved = |by: DVec3| Transform { position: from.position + by, ..*from };
        let to = match self.handle {
            Handle::Carry => surface().map(|mark| match gizmo.kind {
                Kind::Object => moved(mark.point - at),
                Kind::Entry | Kind::Exit => moved(mark.floor.with_y(mark.corridor().min.y) - at),
                _ => moved(mark.floor - at),
            }),
            Handle::Slide(_) => travel().map(|metres| moved(direction * metres)),
            Handle::Turn => {
                let bearing = |ray: DVec3| {
                    Some((at.y - eye.y) / ray.y)
                        .filter(|far| far.is_finite() && *far > 0.0)
                        .map(|far| yaw_of(eye + ray * far - at))
                };
                let turned =
                    |(now, first): (f64, f64)| DQuat::from_rotation_y(stepped(now - first, 0.5, 15.0).to_radians());
                bearing(ray).zip(bearing(self.first)).map(turned).map(|turn| from.with_turn(turn * from.turn()))
            }
            Handle::Face(axis, _) => travel().map(|metres| {
                let mut size = from.scale.with_w();
                let old = from.scale.with_w()[axis].abs();
                size[axis] = (old + metres).max(MIN_SIZE_METRES).copysign(size[axis]);
                Transform { scale: Scale::of(size), ..moved(direction * (size[axis].abs() - old) / 2.0) }
            }),
            Handle::Grow => travel().map(|metres| {
                let factor = (1.0 + metres / gizmo.grow_offset.length().max(MIN_SIZE_METRES)).max(0.05);
                Transform { scale: from.then(glam::DAffine3::from_scale(DVec3::splat(factor))).scale, ..*from }
            }),
        };
        self.to = to.unwrap_or(self.to);
    }
}

/// The distance along a line to its point nearest a ray. It is `None` if the two are nearly parallel, or the point is
/// behind the eye.
fn along(from: DVec3, direction: DVec3, eye: DVec3, ray: DVec3) -> Option<f64> {
    let cosine = direction.dot(ray);
    let offset = eye - from;
    let metres = (offset.dot(direction) - cosine * offset.dot(ray)) / (1.0 - cosine * cosine);
    (cosine.abs() < 0.9995 && (direction * metres - offset).dot(ray) > 0.0).then_some(metres)
}

pub(super) fn distance_to([from, to]: [Pos2; 2], at: Pos2) -> f32 {
    let share = ((at - from).dot(to - from) / (to - from).length_sq().max(1e-6)).clamp(0.0, 1.0);
    at.distance(from.lerp(to, share))
}
