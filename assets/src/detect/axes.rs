//! Proposes the axes that may be vertical: the normals of the largest surfaces, and the lines that two of them share.

use enfilade_messages::maths::{PortableMaths, sort_by_float};
use glam::{Mat3, Vec3};

use super::cues::mean;
use super::surfels::Patch;
use crate::survey::Plane;

/// How many of the commonest normals are found.
const PEAKS: usize = 4;
/// An expected axis is the same as a fitted one if the angle between them is less than this many degrees.
const SAME_DEGREES: f32 = 3.0;
/// A capture that was nearly levelled leans by less than this many degrees.
const LEANING_DEGREES: f32 = 8.0;
/// An axis is held firmly if this share of the surface is square to it.
const FIRM: f32 = 0.1;
/// Two fitted axes are one if the angle between them is less than this many degrees.
const ONE_AXIS_DEGREES: f32 = 6.0;
const MAX_FITTED_AXES: usize = 7;

/// The axes that the surfaces suggest, and then those of `expected` that are not among them. Each has either sign.
pub(super) fn propose(patches: &[Patch], expected: &[Vec3]) -> Vec<Vec3> {
    let peaks = commonest_normals(patches);
    let mut guesses = Vec::new();
    for (index, &peak) in peaks.iter().enumerate() {
        guesses.push(peak);
        let shared_lines = peaks[..index].iter().map(|other| other.cross(peak));
        guesses.extend(shared_lines.filter(|line| line.length() > 0.5).map(Vec3::normalize));
    }

    // Two guesses may settle a few degrees apart on one axis, and then the better supported stands for both.
    let mut fitted = Vec::from_iter(
        guesses.into_iter().map(|guess| refine(patches, guess)).map(|axis| (support(patches, axis), axis)),
    );
    sort_by_float(&mut fitted, |fit| -fit.0);
    let mut axes = Vec::new();
    for (_, axis) in fitted {
        if axes.len() < MAX_FITTED_AXES && !axes.iter().any(|&other| are_within(ONE_AXIS_DEGREES, other, axis)) {
            axes.push(axis);
        }
    }
    for &axis in expected {
        // Where surfaces hold a nearby axis firmly, the capture leans a little. Where they do not, it is level as it is.
        let is_firmer = |other: &Vec3| support(patches, *other) > FIRM.max(1.5 * support(patches, axis));
        if !axes.iter().any(|other| are_within(LEANING_DEGREES, *other, axis) && is_firmer(other)) {
            axes.retain(|&other| !are_within(SAME_DEGREES, other, axis) || support(patches, other) > FIRM);
            push_if_new(&mut axes, axis);
        }
    }
    axes
}

/// The horizontal direction that most walls face or follow, if `axis` is vertical.
pub(super) fn wall_direction(patches: &[Patch], axis: Vec3) -> Vec3 {
    let (across, along) = axis.any_orthonormal_pair();
    // Four times the angle is the same for all four walls of a room.
    let mut sum = glam::Vec2::ZERO;
    for patch in patches.iter().filter(|patch| patch.normal.dot(axis).abs() < 0.2) {
        let facing = glam::Vec2::new(patch.normal.dot(across), patch.normal.dot(along));
        let doubled = facing.rotate(facing);
        sum += doubled.rotate(doubled) * patch.flatness * patch.weight;
    }
    let facing = glam::Vec2::from_angle(sum.to_angle() / 4.0);
    across * facing.x + along * facing.y
}

/// A kernel that falls from 1 to 0 as an angle, given by its squared sine, grows to `degrees`.
pub(super) fn within(degrees: f32, sine_squared: f32) -> f32 {
    (1.0 - sine_squared / degrees.to_radians().portable_powi(2)).max(0.0)
}

fn push_if_new(axes: &mut Vec<Vec3>, axis: Vec3) {
    if !axes.iter().any(|&other| are_within(SAME_DEGREES, other, axis)) {
        axes.push(axis);
    }
}

fn are_within(degrees: f32, axis: Vec3, other: Vec3) -> bool {
    axis.dot(other).abs() > degrees.to_radians().portable_cos()
}

/// The share of the surface that is flat, and along an axis or across it.
fn support(patches: &[Patch], axis: Vec3) -> f32 {
    let of_patch = |patch: &Patch| {
        let cosine_squared = patch.normal.dot(axis).portable_powi(2);
        (patch.flatness * within(4.0, cosine_squared.min(1.0 - cosine_squared)), patch.weight)
    };
    mean(patches.iter().map(of_patch))
}

/// The modes of the flat patches' normals, from the commonest.
fn commonest_normals(patches: &[Patch]) -> Vec<Vec3> {
    let mut flat = Vec::from_iter(patches.iter().filter(|patch| patch.flatness > 0.2));
    let mut peaks = Vec::new();
    while peaks.len() < PEAKS {
        let pull = |direction: Vec3| -> Vec3 {
            let pull_of = |patch: &&Patch| {
                let cosine = patch.normal.dot(direction);
                patch.normal * (within(12.0, 1.0 - cosine * cosine) * patch.flatness * patch.weight).copysign(cosine)
            };
            flat.iter().map(pull_of).sum()
        };
        let seeds = flat.iter().step_by(flat.len() / 64 + 1).map(|patch| pull(patch.normal));
        let strongest = seeds.max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
        let Some(mut peak) = strongest.and_then(Vec3::try_normalize) else { break };
        for _ in 0..3 {
            peak = pull(peak).normalize_or(peak);
        }
        flat.retain(|patch| patch.normal.dot(peak).abs() < 0.93);
        peaks.push(peak);
    }
    peaks
}

/// Turns an axis until floors are across it and walls along it, by iteratively reweighted least squares.
fn refine(patches: &[Patch], mut axis: Vec3) -> Vec3 {
    for degrees in [10.0, 10.0, 7.0, 7.0, 5.0, 4.0, 3.0] {
        // The cost of a direction `d` is `d · cost · d`. The first term keeps the axis where nothing else holds it.
        let mut cost = (Mat3::IDENTITY - outer(axis)) * 0.5;
        for patch in patches {
            let cosine_squared = patch.normal.dot(axis).portable_powi(2);
            let as_floor = within(degrees, 1.0 - cosine_squared);
            let as_wall = within(degrees, cosine_squared);
            if as_floor + as_wall > 0.0 {
                let weight = patch.flatness * patch.flatness * patch.weight;
                cost += (Mat3::IDENTITY * as_floor + outer(patch.normal) * (as_wall - as_floor)) * weight;
            }
        }
        axis = Plane::fitting(cost.as_dmat3()).map_or(axis, |plane| plane.normal);
    }
    axis
}

fn outer(vector: Vec3) -> Mat3 {
    Mat3::from_cols(vector * vector.x, vector * vector.y, vector * vector.z)
}
