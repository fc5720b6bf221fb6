//! Round-headed openings. Each is made in a frame whose origin is the middle of its threshold, and faces +Z.

use std::f32::consts::PI;

use glam::{Vec2, Vec3, vec2, vec3};

use super::finish::{Finish, LIMESTONE};
use super::scene::{Scene, series};

/// The door between the gallery and the garden.
pub(crate) const GARDEN_DOOR: Arch = Arch { radius: 1.3, spring: 2.7, band: 0.34 };
/// The door between the folly and the rotunda.
pub(crate) const FOLLY_DOOR: Arch = Arch { radius: 0.7, spring: 1.85, band: 0.22 };
/// How far a wall's face is from the mid-plane of a seamless door in it.
pub(crate) const REVEAL: f32 = 0.3;

#[derive(Clone, Copy)]
pub(crate) struct Arch {
    /// Half of its width.
    pub radius: f32,
    /// The height at which it starts to curve.
    pub spring: f32,
    /// The width of the moulding round it.
    pub band: f32,
}

impl Arch {
    /// How far outside the opening a point is, seen from the front; negative inside.
    pub(crate) fn distance(self, point: Vec3) -> f32 {
        vec2(point.x, (point.y - self.spring).max(0.0)).length() - self.radius
    }

    /// The point `out` from its edge, as `t` goes from 0 at the foot of one jamb to 1 at the foot of the other.
    pub(crate) fn edge(self, t: f32, out: f32) -> Vec2 {
        let radius = self.radius + out;
        let curve = PI * (self.radius + out);
        let past_spring = t * (2.0 * self.spring + curve) - self.spring;
        let round = Vec2::from_angle(past_spring.clamp(0.0, curve) / radius) * radius;
        vec2(-round.x, self.spring + round.y + past_spring.min(0.0) - (past_spring - curve).max(0.0))
    }

    /// Runs an outline of distances out from the edge, and of depths, round the opening.
    pub(crate) fn trace(self, scene: &mut Scene, outline: &[[f32; 2]], spacing: f32, finish: Finish) {
        scene.sweep(outline, vec2(1.5 * spacing, spacing), finish, |t, point| self.edge(t, point.x).extend(point.y));
    }

    /// Cuts the opening through all of `wall`, whose face is at `face`, and lines it back to `back`. The moulding
    /// hides the ragged edge of the cut.
    pub(crate) fn pierce(self, wall: &mut Scene, [back, face]: [f32; 2], spacing: f32, finish: Finish) {
        let band = self.band;
        // Whatever stands out from the wall is cut further back, or it would show through the moulding.
        wall.carve(|point| self.distance(point) < if point.z > face + 0.02 { band + 0.03 } else { 0.65 * band });
        let step = face + 0.07;
        let proud = face + 0.13;
        let outline = [[0.0, back], [0.0, step], [0.6 * band, step], [0.66 * band, proud], [band, proud], [band, face]];
        self.trace(wall, &outline, spacing, finish);
    }

    /// This space's half of a seamless door whose mid-plane is Z = 0. The floor runs on past it, so that the body
    /// has somewhere to be until the eye has crossed.
    pub(crate) fn doorway(self, wall: &mut Scene) {
        self.pierce(wall, [-REVEAL, REVEAL], 0.04, LIMESTONE);
        wall.floor([-self.radius - 0.1, -1.0], [self.radius + 0.1, REVEAL], 0.0, 0.045, LIMESTONE.shaded(0.7));
    }

    /// Fills the opening with a flat surface at this depth.
    pub(crate) fn infill(self, scene: &mut Scene, z: f32, spacing: f32, finish: Finish) {
        let mut pane = Scene::default();
        pane.wall([-self.radius, 0.0], [self.radius, self.spring + self.radius], z, spacing, finish);
        pane.carve(|point| self.distance(point) > 0.0);
        scene.surfels.append(&mut pane.surfels);
    }

    /// Glazing bars at this depth: three rows of panes under a fanlight.
    pub(crate) fn glaze(self, scene: &mut Scene, z: f32, finish: Finish) {
        let hub = vec3(0.0, self.spring, z);
        scene.rod(hub.with_y(0.0), hub, 0.024, finish);
        for y in series(self.spring, -self.spring / 3.0, 3) {
            scene.rod(vec3(-self.radius, y, z), vec3(self.radius, y, z), 0.02, finish);
        }
        for angle in series(PI / 4.0, PI / 4.0, 3) {
            scene.rod(hub, hub + Vec2::from_angle(angle).extend(0.0) * (self.radius + 0.03), 0.018, finish);
        }
    }
}
