//! `Viewport`, which projects points of the visitor's space onto the screen, and turns screen points into rays.

use std::f64::consts::TAU;

use egui::{Painter, Pos2, Rect, Stroke, vec2};
use enfilade_render::Camera;
use glam::{DVec2, DVec3, Vec2};

/// What is less far ahead than this, in metres, is behind the camera.
const NEAREST: f64 = 0.02;

pub(crate) struct Viewport {
    pub camera: Camera,
    pub screen: Rect,
}

impl Viewport {
    /// A point's position on the screen. A point behind the camera has none.
    pub(super) fn project(&self, point: DVec3) -> Option<Pos2> {
        let seen = self.camera.scene_from_camera.inverse().transform_point3(point);
        let share = self.camera.project(seen.as_vec3()) / self.camera.size.as_vec2();
        (seen.z > NEAREST).then(|| self.screen.lerp_inside(vec2(share.x, share.y)))
    }

    /// The direction that a point of the screen looks in.
    pub(super) fn ray(&self, at: Pos2) -> DVec3 {
        let share = (at - self.screen.min) / self.screen.size();
        self.camera.ray(Vec2::new(share.x, share.y) * self.camera.size.as_vec2())
    }

    pub(super) fn eye(&self) -> DVec3 {
        self.camera.scene_from_camera.translation
    }

    /// How many metres one point of the screen spans, at a point of the space.
    pub(super) fn metres_per_point(&self, point: DVec3) -> f64 {
        self.depth(point).max(NEAREST)
            * f64::from(self.camera.size.y as f32 / self.camera.focal.y / self.screen.height())
    }

    /// Projects the part of a line segment that is in front of the camera.
    pub(super) fn segment(&self, [from, to]: [DVec3; 2]) -> Option<[Pos2; 2]> {
        let end = |own: DVec3, other: DVec3| {
            let lack = 2.0 * NEAREST - self.depth(own);
            let gain = self.depth(other) - self.depth(own);
            self.project(if lack > 0.0 { own.lerp(other, (lack / gain).clamp(0.0, 1.0)) } else { own })
        };
        Some([end(from, to)?, end(to, from)?])
    }

    pub(super) fn line(&self, painter: &Painter, ends: [DVec3; 2], stroke: Stroke) {
        if let Some(ends) = self.segment(ends) {
            painter.line_segment(ends, stroke);
        }
    }

    /// Draws a horizontal circle.
    pub(super) fn ring(&self, painter: &Painter, centre: DVec3, radius: f64, stroke: Stroke) {
        for side in circle(centre, radius) {
            self.line(painter, side, stroke);
        }
    }

    fn depth(&self, point: DVec3) -> f64 {
        (point - self.eye()).dot(self.camera.scene_from_camera.z_axis)
    }
}

/// The sides of a level circle.
pub(super) fn circle(centre: DVec3, radius: f64) -> impl Iterator<Item = [DVec3; 2]> {
    const SIDES: u8 = 40;
    let corner = move |index: u8| {
        let DVec2 { x, y } = DVec2::from_angle(TAU * f64::from(index) / f64::from(SIDES)) * radius;
        centre + DVec3::new(x, 0.0, y)
    };
    (0..SIDES).map(move |index| [corner(index), corner(index + 1)])
}
