//! The demo's models, written out as OBJ files.

use std::f32::consts::TAU;
use std::fmt::Write;

use enfilade_messages::maths::PortableMaths;
use glam::{Vec2, Vec3, vec2, vec3};

/// Each is about 1 high, and stands on its origin; but the bell hangs from it.
pub(crate) fn model(name: &str) -> Option<String> {
    Some(match name {
        "knot" => surface([16, 160], knot),
        "vase" => surface([40, 48], turned(&VASE)),
        "bell" => surface([24, 28], turned(&BELL)),
        "arch" => surface([10, 40], arch),
        _ => return None,
    })
}

/// Radii and heights: down the inside, and then down the outside.
#[rustfmt::skip]
const VASE: [[f32; 2]; 13] = [
    [0.0, 0.78], [0.07, 0.8], [0.09, 0.92], [0.17, 1.0], [0.18, 0.98], [0.11, 0.9], [0.11, 0.78], [0.28, 0.64], [0.33, 0.48],
    [0.22, 0.2], [0.12, 0.06], [0.2, 0.01], [0.17, 0.0],
];
#[rustfmt::skip]
const BELL: [[f32; 2]; 10] = [
    [0.0, 0.0], [0.05, -0.02], [0.05, -0.18], [0.24, -0.26], [0.29, -0.55], [0.36, -0.83], [0.5, -0.98], [0.46, -1.0], [0.3, -0.85], [0.0, -0.4],
];

/// A tube along a trefoil.
fn knot(at: Vec2) -> Vec3 {
    let spine = |t: f32| {
        vec3(
            t.portable_sin() + 2.0 * (2.0 * t).portable_sin(),
            2.0 * (2.0 * t).portable_cos() - t.portable_cos(),
            -1.3 * (3.0 * t).portable_sin(),
        )
    };
    let t = TAU * at.y;
    let round = Vec2::from_angle(TAU * at.x);
    let along = (spine(t + 0.01) - spine(t - 0.01)).normalize();
    let across = along.cross(Vec3::Z).normalize();
    let point = (spine(t) + 0.5 * (across * round.x + across.cross(along) * round.y)) * 0.165;
    vec3(-point.x, 0.42 - point.y, point.z)
}

/// Two posts and a half circle, in one piece.
fn arch(at: Vec2) -> Vec3 {
    const RADIUS: f32 = 0.28;
    let out = Vec2::from_angle(TAU / 2.0 * (2.0 * at.y - 0.5).clamp(0.0, 1.0));
    let drop = (4.0 * (at.y - 0.5).abs() - 1.0).max(0.0);
    let round = 0.028 * Vec2::from_angle(TAU * at.x);
    (out * (RADIUS + round.x) + Vec2::Y * (1.0 - RADIUS) * (1.0 - drop)).extend(round.y)
}

/// The quadratic spline that an outline guides, turned about Y.
fn turned(outline: &[[f32; 2]]) -> impl Fn(Vec2) -> Vec3 {
    move |at| {
        let along = (at.y * outline.len() as f32).max(0.0);
        let [a, b, c] = [0, 1, 2].map(|next| Vec2::from(outline[(along as usize + next).clamp(1, outline.len()) - 1]));
        let t = along.fract();
        let round = Vec2::from_angle(TAU * at.x);
        let point = a.midpoint(b).lerp(b, t).lerp(b.lerp(b.midpoint(c), t), t);
        vec3(point.x * round.y, point.y, point.x * round.x)
    }
}

/// A grid over the unit square, whose X goes to the right and whose Y goes down as it is seen from outside.
fn surface([across, down]: [u32; 2], place: impl Fn(Vec2) -> Vec3) -> String {
    let mut text = String::new();
    let cell = vec2(across as f32, down as f32).recip();
    for at in (0..=down).flat_map(|y| (0..=across).map(move |x| vec2(x as f32, y as f32) * cell)) {
        let [right, below] = Vec2::AXES.map(|axis| place(at + 0.2 * axis * cell) - place(at - 0.2 * axis * cell));
        let Vec3 { x, y, z } = place(at);
        let normal = below.cross(right).normalize_or(Vec3::Y);
        _ = writeln!(text, "v {x:.4} {y:.4} {z:.4}\nvn {:.3} {:.3} {:.3}", normal.x, normal.y, normal.z);
    }
    for first in (0..down).flat_map(|y| (0..across).map(move |x| y * (across + 1) + x + 1)) {
        let corners =
            [first, first + across + 1, first + across + 2, first + 1].map(|corner| format!("{corner}//{corner}"));
        _ = writeln!(text, "f {}", corners.join(" "));
    }
    text
}
