//! The formats in which other tools save cameras. Each camera is read as a pose and a lens.

use enfilade_assets::hints::affine_from_rows;
use glam::{DAffine3, DMat3, DVec3};
use serde::Deserialize;

/// One camera, in any of four layouts.
#[derive(Deserialize)]
pub(super) struct Shot {
    /// A dataset's `transforms.json` gives rows, for a camera with OpenGL's axes.
    transform_matrix: Option<Vec<[f64; 4]>>,
    /// `ns-export cameras` gives such rows under this name, in the capture's own frame.
    transform: Option<Vec<[f64; 4]>>,
    /// The photo's path, which only a dataset's camera has.
    file_path: Option<serde::de::IgnoredAny>,
    /// A path from nerfstudio's viewer gives such rows end to end, in one array.
    camera_to_world: Option<Vec<f64>>,
    /// The original trainer's `cameras.json` gives these two, for a camera with OpenCV's axes.
    position: Option<DVec3>,
    rotation: Option<Rotation>,
    #[serde(flatten)]
    pub lens: Lens,
}

/// The rows of a rotation. Blender's synthetic datasets have a number under the same key.
#[derive(Deserialize)]
#[serde(untagged)]
enum Rotation {
    Rows([[f64; 3]; 3]),
    Other(serde::de::IgnoredAny),
}

/// A camera's intrinsics. All but the angles are in pixels.
#[derive(Clone, Copy, Default, Deserialize)]
pub(super) struct Lens {
    #[serde(alias = "width", alias = "render_width")]
    pub w: Option<f32>,
    #[serde(alias = "height", alias = "render_height")]
    pub h: Option<f32>,
    #[serde(alias = "fx")]
    pub fl_x: Option<f32>,
    #[serde(alias = "fy")]
    pub fl_y: Option<f32>,
    pub cx: Option<f32>,
    pub cy: Option<f32>,
    /// The horizontal field of view, in radians.
    pub camera_angle_x: Option<f32>,
    /// The vertical field of view, in degrees.
    pub fov: Option<f32>,
}

impl Shot {
    /// Whether the shot's pose is in the frame of a dataset, which a trainer may have changed.
    pub(super) fn is_of_dataset(&self) -> bool {
        self.transform_matrix.is_some() && self.file_path.is_some()
    }

    /// The pose of a camera whose +Y is up and whose +Z is behind it.
    pub(super) fn file_from_camera(&self) -> Option<DAffine3> {
        match self {
            Self { transform_matrix: Some(rows), .. } | Self { transform: Some(rows), .. } => affine_from_rows(rows),
            Self { camera_to_world: Some(numbers), .. } => affine_from_rows(numbers.as_chunks().0),
            Self { position: Some(position), rotation: Some(Rotation::Rows(rows)), .. } => {
                let opencv_from_opengl = DMat3::from_diagonal(DVec3::new(1.0, -1.0, -1.0));
                let axes = DMat3::from_cols_array_2d(rows).transpose() * opencv_from_opengl;
                Some(DAffine3::from_mat3_translation(axes, *position))
            }
            _ => None,
        }
    }
}
