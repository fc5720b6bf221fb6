//! What a capture's file, and the files beside it, say about its up, its scale and its cameras.

mod camera;
mod comments;
mod geodetic;
mod placement;
mod recorded;
mod sidecar;

pub use camera::affine_from_rows;
use enfilade_messages::geometry::Transform;
pub(crate) use geodetic::survey_hints;
use glam::DVec3;
use serde::{Deserialize, Serialize};

/// What is known of a capture's frame before its splats are looked at. Everything is in the file frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hints {
    /// The unit vector that is said to be up.
    pub up: DVec3,
    /// Where `up` comes from.
    pub up_source: UpSource,
    /// The whole transform to a right-handed frame with +Y up, if the file declares more than its up: a mirrored
    /// axis, or a glTF node's scale and translation.
    pub space_from_file: Option<Transform>,
    /// The length of the file's unit in metres, if the file declares it.
    pub metres_per_unit: Option<f64>,
    /// Whether the file is in a map's projected coordinates, whose unit is the metre or else the foot.
    pub is_projected: bool,
    /// The cameras that the capture was trained from.
    pub cameras: Vec<CameraPose>,
    /// The view that the capture is meant to open with.
    pub first_view: Option<CameraPose>,
    /// The trainer that the file names, which decides what frame a dataset beside it is in.
    pub exporter: Option<Exporter>,
}

/// A trainer that names itself in its files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Exporter {
    /// nerfstudio levels, centres and scales its dataset.
    Nerfstudio,
    /// Brush keeps its dataset's frame.
    Brush,
}

/// What says which way is up in a file, from the weakest source to the strongest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum UpSource {
    /// Files of this format usually have this up.
    Format,
    /// The file names an exporter or an axis convention, which its contents follow only if somebody levelled them.
    Exporter,
    /// The file states the up of this very capture, as survey coordinates and a single photo's camera do.
    Declared,
}

/// Where a camera was, and how it was held.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct CameraPose {
    /// The centre of projection.
    pub position: DVec3,
    /// The unit vector along the optical axis.
    pub forward: DVec3,
    /// The unit vector towards the top of the picture.
    pub up: DVec3,
}

impl Hints {
    /// The hints of a file that says nothing, in a format whose files usually have this `up`.
    pub fn of_format(up: DVec3) -> Self {
        Self {
            up,
            up_source: UpSource::Format,
            space_from_file: None,
            metres_per_unit: None,
            is_projected: false,
            cameras: Vec::new(),
            first_view: None,
            exporter: None,
        }
    }

    /// The hints of a file that states its own up and unit.
    pub(crate) fn declared(up: DVec3, metres_per_unit: f64) -> Self {
        Self { up_source: UpSource::Declared, metres_per_unit: Some(metres_per_unit), ..Self::of_format(up) }
    }
}
