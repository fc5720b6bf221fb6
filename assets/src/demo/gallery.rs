//! The plan of the gallery: a hall along Z, with windows to the west, pictures to the east and a dais at the far end.

use std::f32::consts::{PI, TAU};

use enfilade_messages::geometry::Pose;
use glam::{DVec3, Quat, Vec2, Vec3, vec3};

use super::finish::Finish;
use super::shape::Scene;

pub(super) const SPAWN: Pose = Pose { position: DVec3::new(-0.5, 0.0, 1.2), yaw: 6.0, pitch: 0.0 };

const HALF_WIDTH: f32 = 3.0;
const HEIGHT: f32 = 4.2;
const WALL: f32 = 0.3;
const BAY: f32 = 2.8;
const BAYS: u8 = 5;
const LENGTH: f32 = BAY * BAYS as f32;
const STEP: f32 = 0.17;
const DAIS_START: f32 = 10.6;

const CREAM: Finish = Finish::Paint(vec3(0.80, 0.73, 0.60));
const TEAL: Finish = Finish::Paint(vec3(0.045, 0.17, 0.17));
const WINE: Finish = Finish::Paint(vec3(0.26, 0.035, 0.035));
const WALNUT: Finish = Finish::Paint(vec3(0.13, 0.055, 0.025));
const WHITE_MARBLE: Finish = Finish::Marble(vec3(0.80, 0.76, 0.68));
const GREEN_MARBLE: Finish = Finish::Marble(vec3(0.07, 0.10, 0.10));

/// Whether a point is in the hall or in one of its window openings.
pub(super) fn is_indoors(point: Vec3) -> bool {
    point.cmpgt(vec3(-HALF_WIDTH - WALL, 0.0, 0.0)).all() && point.cmplt(vec3(HALF_WIDTH, HEIGHT, LENGTH)).all()
}

pub(super) fn build() -> Scene {
    let mut scene = Scene::default();
    shell(&mut scene);
    floor(&mut scene);
    for bay in 0..BAYS {
        let middle = (f32::from(bay) + 0.5) * BAY;
        window(&mut scene, middle);
        painting(&mut scene, middle, bay);
        lantern(&mut scene, vec3(0.0, 3.25, middle));
    }
    for z in (1..BAYS).map(|bay| f32::from(bay) * BAY) {
        let base = if z > DAIS_START { 3.0 * STEP } else { 0.0 };
        scene.block(vec3(-HALF_WIDTH, HEIGHT - 0.3, z - 0.17), vec3(HALF_WIDTH, HEIGHT, z + 0.17), 0.07, CREAM);
        [-1.0, 1.0].into_iter().for_each(|side| column(&mut scene, vec3(side * (HALF_WIDTH - 0.32), base, z)));
    }
    [4.2, 7.0].into_iter().for_each(|z| bench(&mut scene, vec3(2.2, 0.0, z)));
    for (seed, foot) in
        (0..).zip([vec3(-2.0, 0.0, 9.7), vec3(2.0, 0.0, 9.7), vec3(-2.2, 0.0, 0.7), vec3(2.2, 0.0, 0.7)])
    {
        orange_tree(&mut scene, foot, seed);
    }
    armillary(&mut scene, vec3(0.0, 3.0 * STEP, 12.7));
    scene
}

/// The ceiling, the three walls without windows, and the view outside.
fn shell(scene: &mut Scene) {
    let (west, east) = (-HALF_WIDTH - WALL, HALF_WIDTH + WALL);
    scene.block(vec3(west, HEIGHT, -WALL), vec3(east, HEIGHT + WALL, LENGTH + WALL), 0.13, CREAM);
    scene.block(vec3(HALF_WIDTH, 0.0, 0.0), vec3(east, HEIGHT, LENGTH), 0.07, TEAL);
    scene.block(vec3(west, 0.0, -WALL), vec3(east, HEIGHT, 0.0), 0.1, TEAL);
    scene.block(vec3(west, 0.0, LENGTH), vec3(east, HEIGHT, LENGTH + WALL), 0.08, WINE);
    // Wainscot, rail and cornice.
    for (bottom, top, depth) in
        [(0.0, 0.92, 0.05), (0.92, 1.0, 0.09), (HEIGHT - 0.42, HEIGHT - 0.2, 0.08), (HEIGHT - 0.2, HEIGHT, 0.18)]
    {
        scene.block(vec3(HALF_WIDTH - depth, bottom, 0.0), vec3(HALF_WIDTH, top, LENGTH), 0.055, CREAM);
        scene.block(vec3(-HALF_WIDTH, bottom, 0.0), vec3(HALF_WIDTH, top, depth), 0.07, CREAM);
        scene.block(vec3(-HALF_WIDTH, bottom, LENGTH - depth), vec3(HALF_WIDTH, top, LENGTH), 0.07, CREAM);
    }
    scene.block(vec3(-0.75, 0.0, 0.0), vec3(0.75, 2.7, 0.12), 0.05, CREAM);
    [-0.6, 0.01].into_iter().for_each(|x| scene.block(vec3(x, 0.0, 0.0), vec3(x + 0.59, 2.55, 0.15), 0.05, WALNUT));

    const DISTANCE: f32 = 22.0;
    for (column, row) in (0..190).flat_map(|column| (0..64).map(move |row| (column as f32, row as f32))) {
        let outward = Quat::from_rotation_y((column / 189.0 - 0.5) * 0.98 * PI) * Vec3::NEG_X;
        let position = vec3(-4.0, (row - 22.0) * 0.4 + (row - 50.0).max(0.0).powi(2) * 0.12, 7.0) + outward * DISTANCE;
        scene.dab(position, -outward, Vec2::splat(0.26 + (row - 50.0).max(0.0) * 0.16), Finish::Outdoors);
    }
}

fn floor(scene: &mut Scene) {
    const TILE: f32 = 0.75;
    scene.shade_block(vec3(-4.0, -1.0, -1.0), vec3(4.0, 0.0, LENGTH + 1.0));
    for (x, z) in (0..8).flat_map(|x| (0..15).map(move |z| (x, z))) {
        let finish = if (x + z) % 2 == 0 { WHITE_MARBLE } else { GREEN_MARBLE };
        // The runner lies over the two middle rows, and is drawn in their place.
        let finish = if (3..5).contains(&x) { Finish::Carpet } else { finish };
        let spacing = if (3..5).contains(&x) { 0.028 } else { 0.04 };
        scene.panel(
            vec3(x as f32 * TILE - HALF_WIDTH, 0.0, z as f32 * TILE),
            Vec3::Z * TILE,
            Vec3::X * TILE,
            spacing,
            finish,
        );
    }
    for step in [0.0, 1.0, 2.0] {
        let near = vec3(-HALF_WIDTH, step * STEP, DAIS_START - 0.3 + step * 0.32);
        scene.block(near, vec3(HALF_WIDTH, near.y + STEP, LENGTH), 0.045, WHITE_MARBLE);
    }
}

/// One bay of the west wall.
fn window(scene: &mut Scene, middle: f32) {
    let (inner, outer, half, sill, head) = (-HALF_WIDTH, -HALF_WIDTH - WALL, 0.7, 1.0, 3.55);
    for side in [-1.0, 1.0] {
        scene.block(
            vec3(outer, 0.0, middle + side * half),
            vec3(inner, HEIGHT, middle + side * BAY / 2.0),
            0.065,
            CREAM,
        );
    }
    scene.block(vec3(outer, 0.0, middle - half), vec3(inner, sill - 0.06, middle + half), 0.065, CREAM);
    scene.block(vec3(outer, sill - 0.06, middle - half), vec3(inner + 0.08, sill, middle + half), 0.04, WHITE_MARBLE);
    scene.block(vec3(outer, head, middle - half), vec3(inner, HEIGHT, middle + half), 0.065, CREAM);
    scene.block(vec3(outer + 0.02, sill, middle - 0.03), vec3(outer + 0.07, head, middle + 0.03), 0.04, WALNUT);
    for y in [1.0, 2.0, 3.0].map(|bar| sill + bar * (head - sill) / 4.0) {
        scene.block(
            vec3(outer + 0.02, y - 0.025, middle - half),
            vec3(outer + 0.06, y + 0.025, middle + half),
            0.04,
            WALNUT,
        );
    }
    scene.windows.push(vec3(outer, 2.2, middle));
}

fn painting(scene: &mut Scene, middle: f32, bay: u8) {
    let size = if bay.is_multiple_of(2) { Vec2::new(1.7, 1.15) } else { Vec2::new(1.25, 1.5) };
    let (corner, face) = (Vec2::new(middle, 2.25) - size / 2.0, HALF_WIDTH - 0.06);
    let finish = Finish::Painting(bay + 1, corner, size);
    scene.panel(vec3(face, corner.y, corner.x), Vec3::Z * size.x, Vec3::Y * size.y, 0.022, finish);
    let (min, max) = (vec3(face - 0.04, corner.y, corner.x), vec3(HALF_WIDTH, corner.y + size.y, corner.x + size.x));
    let border = vec3(0.0, 0.1, 0.1);
    scene.shade_block(min.with_x(face) - border, max + border);
    scene.trim(min - border, (max + border).with_y(min.y), 0.025, Finish::Gilt);
    scene.trim((min - border).with_y(max.y), max + border, 0.025, Finish::Gilt);
    scene.trim(min.with_z(min.z - 0.1), max.with_z(min.z), 0.025, Finish::Gilt);
    scene.trim(min.with_z(max.z), max.with_z(max.z + 0.1), 0.025, Finish::Gilt);
}

fn lantern(scene: &mut Scene, centre: Vec3) {
    scene.ball(centre, 0.15, 0.022, Finish::Glow(vec3(3.4, 2.1, 0.8)));
    scene.turned(centre, 0.016, Finish::Gilt, |t| {
        Vec2::new(0.012 + 0.09 * (-t * 22.0).exp(), 0.13 + t * (HEIGHT - centre.y - 0.13))
    });
    scene.lamps.push(centre);
}

fn column(scene: &mut Scene, foot: Vec3) {
    let (half, top) = (vec3(0.24, 0.0, 0.24), HEIGHT - 0.3 - foot.y);
    scene.block(foot - half, foot + half + Vec3::Y * 0.22, 0.04, GREEN_MARBLE);
    scene.block(foot - half + Vec3::Y * (top - 0.1), foot + half + Vec3::Y * top, 0.04, Finish::Gilt);
    let bead = |t: f32, at: f32| 0.05 * (-((t - at) / 0.014).powi(2)).exp();
    scene.turned(foot, 0.04, WHITE_MARBLE, |t| {
        Vec2::new(0.17 - 0.035 * t * t + bead(t, 0.012) + bead(t, 0.99), 0.22 + t * (top - 0.3))
    });
    scene.shade_block(foot - half * 0.36, foot + half * 0.36 + Vec3::Y * top);
}

fn bench(scene: &mut Scene, foot: Vec3) {
    scene.block(foot + vec3(-0.24, 0.33, -0.75), foot + vec3(0.24, 0.4, 0.75), 0.035, WALNUT);
    scene.block(foot + vec3(-0.22, 0.4, -0.73), foot + vec3(0.22, 0.48, 0.73), 0.035, WINE);
    for z in [-0.62, 0.62] {
        scene.block(foot + vec3(-0.2, 0.0, z - 0.04), foot + vec3(0.2, 0.33, z + 0.04), 0.035, WALNUT);
    }
}

fn orange_tree(scene: &mut Scene, foot: Vec3, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let terracotta = Finish::Paint(vec3(0.50, 0.17, 0.07));
    scene.turned(foot, 0.024, terracotta, |t| Vec2::new(0.17 + 0.13 * (t * 1.9).sin() + 0.03 * t.powi(12), 0.52 * t));
    scene.turned(foot, 0.02, WALNUT, |t| {
        Vec2::new(0.026 + 0.26 * (1.0 - t * 6.0).max(0.0), 0.47 + (t - 1.0 / 6.0).max(0.0) * 1.1)
    });
    let crown = foot + Vec3::Y * 1.65;
    scene.shade_ball(foot + Vec3::Y * 0.2, 0.2);
    scene.shade_ball(crown, 0.33);
    let mut direction = || (vec3(random.f32(), random.f32(), random.f32()) - 0.5).normalize();
    for leaf in 0..2600 {
        let (outward, lean) = (direction(), direction());
        let green = vec3(0.035, 0.13, 0.02).lerp(vec3(0.17, 0.32, 0.04), lean.x.abs());
        scene.dab(
            crown + outward * 0.44 + lean * 0.1,
            (outward + lean * 0.8).normalize(),
            Vec2::new(0.026, 0.013),
            Finish::Paint(green),
        );
        if leaf % 130 == 0 {
            scene.ball(crown + outward * 0.52, 0.036, 0.014, Finish::Paint(vec3(1.0, 0.33, 0.02)));
        }
    }
}

/// Gilt rings round a small sun, on a pedestal.
fn armillary(scene: &mut Scene, foot: Vec3) {
    scene.block(foot - vec3(0.42, 0.0, 0.42), foot + vec3(0.42, 0.14, 0.42), 0.035, GREEN_MARBLE);
    scene.turned(foot, 0.025, GREEN_MARBLE, |t| {
        Vec2::new(0.12 + 0.22 * (1.0 - t).powi(3) + 0.07 * (t * 9.0).sin().powi(2), 0.14 + 0.72 * t)
    });
    let centre = foot + Vec3::Y * 1.75;
    scene.ball(centre, 0.2, 0.02, Finish::Glow(vec3(4.0, 2.4, 0.7)));
    scene.lamps.extend([centre, centre - Vec3::Z * 1.2]);
    for (radius, tilt, turn) in
        [(0.9, 0.0, 0.0), (0.82, 1.15, 0.4), (0.72, -0.9, 0.9), (0.6, 0.4, -1.0), (0.46, 1.5, 0.0)]
    {
        let frame = Quat::from_rotation_z(turn) * Quat::from_rotation_x(tilt);
        let steps = (TAU * radius / 0.016) as u32;
        for (step, side) in (0..steps).flat_map(|step| (0..8).map(move |side| (step as f32, side as f32))) {
            let outward = Vec2::from_angle(TAU * step / steps as f32).extend(0.0);
            let round = Vec2::from_angle(TAU * side / 8.0);
            let normal = frame * (outward * round.x + Vec3::Z * round.y);
            scene.dab(centre + frame * outward * radius + normal * 0.02, normal, Vec2::splat(0.01), Finish::Gilt);
        }
    }
}
