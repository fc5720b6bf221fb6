//! Builds the mesh on which a capture receives shadows, from the level faces of its colliders.

use enfilade_messages::model::{Mesh, Vertex};
use enfilade_messages::place::{Place, SolidBox};
use glam::{Vec2, Vec3};

/// A surface whose normal rises less than this is a wall.
const MIN_FLOOR_NORMAL_Y: f32 = 0.5;
/// A box's top is cut into squares of about a metre, so that the CPU can pass over those with no shadow on them; but into
/// no more than this many each way.
const MAX_SQUARES: f32 = 32.0;

/// Builds a place's floor, relative to the origin of its colliders. Returns `None` if no face is level enough.
pub(super) fn floor_of(place: &Place) -> Option<Mesh> {
    let is_level = |&[a, b, c]: &[Vec3; 3]| (b - a).cross(c - a).normalize_or_zero().y.abs() > MIN_FLOOR_NORMAL_Y;
    let corners = place.visible_boxes().flat_map(top_of).chain(place.colliders.triangles()).filter(is_level).flatten();
    let vertices = Vec::from_iter(corners.map(|corner| Vertex::new(corner, Vec3::Y, Vec2::ZERO)));
    let triangles =
        Vec::from_iter((0..vertices.len() as u32 / 3).map(|index| [0, 1, 2].map(|corner| 3 * index + corner)));
    Mesh::new(vertices, triangles).ok().filter(|mesh| !mesh.triangles().is_empty())
}

/// Cuts the face of a box that points most nearly upwards into triangles.
fn top_of(&SolidBox { centre, half_size, rotation, .. }: &SolidBox) -> impl Iterator<Item = [Vec3; 3]> + use<> {
    let mut axes = [0, 1, 2].map(|axis| (rotation * Vec3::AXES[axis], half_size[axis]));
    axes.sort_by(|(a, _), (b, _)| a.y.abs().total_cmp(&b.y.abs()));
    let [across, along, up] = axes.map(|(axis, half)| axis * half);
    let [columns, rows] = [across, along].map(|half| (2.0 * half.length()).ceil().clamp(1.0, MAX_SQUARES) as u16);
    let share = |index: u16, count: u16| 2.0 * f32::from(index) / f32::from(count) - 1.0;
    let at =
        move |column, row| centre + up * up.y.signum() + across * share(column, columns) + along * share(row, rows);
    (0..columns).flat_map(move |x| {
        (0..rows)
            .flat_map(move |y| [[at(x, y), at(x + 1, y), at(x, y + 1)], [at(x + 1, y), at(x + 1, y + 1), at(x, y + 1)]])
    })
}
