//! Camera poses from the conventions that other tools store them in.

use glam::{DAffine3, DMat4, DVec3};

use super::CameraPose;

impl CameraPose {
    /// The pose of a camera with OpenCV's axes: +X right, +Y down and +Z forward.
    pub(crate) fn from_opencv(file_from_camera: DAffine3) -> Option<Self> {
        Self::looking(file_from_camera.translation, file_from_camera.z_axis, -file_from_camera.y_axis)
    }

    /// The pose of a camera with OpenGL's axes: +X right, +Y up and +Z backward.
    pub(crate) fn from_opengl(file_from_camera: DAffine3) -> Option<Self> {
        Self::looking(file_from_camera.translation, -file_from_camera.z_axis, file_from_camera.y_axis)
    }

    /// The pose whose up is nearest to `up`. There is none if a value is not finite or the directions are parallel.
    pub(crate) fn looking(position: DVec3, forward: DVec3, up: DVec3) -> Option<Self> {
        let forward = forward.try_normalize()?;
        let right = forward.cross(up).try_normalize()?;
        position.is_finite().then(|| Self { position, forward, up: right.cross(forward) })
    }

    /// Moves the pose to another frame.
    pub(crate) fn transformed(&self, new_from_old: DAffine3) -> Option<Self> {
        let position = new_from_old.transform_point3(self.position);
        Self::looking(position, new_from_old.matrix3 * self.forward, new_from_old.matrix3 * self.up)
    }
}

/// The transform that a 3×4 or 4×4 matrix stands for, given by rows as NumPy lists it.
pub fn affine_from_rows(rows: &[[f64; 4]]) -> Option<DAffine3> {
    let &[x, y, z] = rows.first_chunk()?;
    let matrix = DMat4::from_cols_array_2d(&[x, y, z, [0.0, 0.0, 0.0, 1.0]]).transpose();
    Some(DAffine3::from_mat4(matrix))
}
