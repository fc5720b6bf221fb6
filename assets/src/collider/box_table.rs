//! Many boxes of one rotation as columns of whole millimetres, which compress to a fifth of what their floats do.

use enfilade_messages::place::SolidBox;
use glam::{IVec3, Quat};
use serde::{Deserialize, Serialize};

const STEPS_PER_METRE: f32 = 1000.0;

/// Boxes, in the frame in which they are not rotated. Their faces are rounded, so boxes that met still meet.
#[derive(Serialize, Deserialize)]
pub(super) struct BoxTable {
    rotation: Quat,
    /// Each box's least corner. X and Z are measured from the previous box's, since boxes come in the grid's order.
    corners: [Vec<i32>; 3],
    sizes: [Vec<i32>; 3],
    fences: Vec<bool>,
}

impl BoxTable {
    /// Returns `None` unless there are boxes, and all have the same rotation.
    pub(super) fn of(boxes: &[SolidBox]) -> Option<Self> {
        let rotation = boxes.first()?.rotation;
        let mut table = Self { rotation, corners: Default::default(), sizes: Default::default(), fences: Vec::new() };
        let mut previous = IVec3::ZERO;
        for solid in boxes {
            if solid.rotation != rotation {
                return None;
            }
            let centre = rotation.inverse() * solid.centre;
            let [min, max] = [centre - solid.half_size, centre + solid.half_size]
                .map(|corner| (corner * STEPS_PER_METRE).round().as_ivec3());
            for axis in 0..3 {
                table.corners[axis].push(min[axis].wrapping_sub(previous[axis]));
                table.sizes[axis].push(max[axis].wrapping_sub(min[axis]));
            }
            table.fences.push(solid.is_fence);
            previous = min.with_y(0);
        }
        Some(table)
    }

    /// Returns `None` if the columns differ in length, or the rotation is not one.
    pub(super) fn boxes(&self) -> Option<Vec<SolidBox>> {
        let Self { rotation, corners, sizes, fences } = self;
        if !rotation.is_normalized() || corners.iter().chain(sizes).any(|column| column.len() != fences.len()) {
            return None;
        }
        let mut boxes = Vec::with_capacity(fences.len());
        let mut previous = IVec3::ZERO;
        for (row, &is_fence) in fences.iter().enumerate() {
            let [corner, size] = [corners, sizes].map(|columns| IVec3::from(columns.each_ref().map(|it| it[row])));
            let min = previous.wrapping_add(corner);
            let half_size = size.as_vec3() / (2.0 * STEPS_PER_METRE);
            let centre = *rotation * (min.as_vec3() / STEPS_PER_METRE + half_size);
            boxes.push(SolidBox { centre, half_size, rotation: *rotation, is_fence });
            previous = min.with_y(0);
        }
        Some(boxes)
    }
}
