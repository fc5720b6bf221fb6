//! A pinhole camera.

use derive_setters::Setters;
use enfilade_messages::hyper::{Affine4, Slice4};
use enfilade_messages::settings::Body;
use enfilade_messages::splat::SplatCloud;
use glam::{DAffine3, DMat3, DVec3, UVec2, Vec2, Vec3, Vec3Swizzles};

/// A pinhole camera. Its own frame is x right, y down and z forward; pixel centres are at half-integers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Camera {
    /// The camera's position and orientation.
    pub scene_from_camera: DAffine3,
    /// The picture's width and height.
    pub size: UVec2,
    /// The focal lengths, in pixels.
    pub focal: Vec2,
    /// The principal point, where the camera's axis meets the picture, in pixels.
    pub centre: Vec2,
    /// Splats whose centres are no further ahead than this are not drawn.
    pub near: f32,
    /// How the camera [slices](enfilade_messages::hyper::Slice4::slice_from_space) a 4D space.
    #[doc(hidden)]
    pub slice_from_space: Affine4,
    /// Whether the 4D solids that lie just outside the slice are drawn faintly, as ghosts.
    #[doc(hidden)]
    pub sees_ghosts: bool,
}

impl Camera {
    /// The near distance that captures are trained with.
    pub const DEFAULT_NEAR: f32 = 0.2;

    /// A camera at `eye` that looks along `gaze`, with a vertical field of view in degrees.
    /// If `up` is along `gaze`, any roll is taken.
    pub fn looking(eye: DVec3, gaze: DVec3, up: DVec3, fov_degrees: f32, size: UVec2) -> Self {
        let forward = gaze.normalize_or(DVec3::Z);
        let right = forward.cross(up).try_normalize().unwrap_or_else(|| forward.any_orthonormal_vector());
        Self {
            scene_from_camera: DAffine3::from_mat3_translation(
                DMat3::from_cols(right, forward.cross(right), forward),
                eye,
            ),
            size,
            focal: Vec2::splat(size.y as f32 / (2.0 * (fov_degrees.to_radians() / 2.0).tan())),
            centre: size.as_vec2() / 2.0,
            near: Self::DEFAULT_NEAR,
            slice_from_space: Affine4::IDENTITY,
            sees_ghosts: false,
        }
    }

    /// This camera in a slice of a 4D space. The slice pivots about the camera's current position.
    #[must_use]
    #[doc(hidden)]
    pub fn in_slice(self, slice4: Slice4) -> Self {
        Self { slice_from_space: slice4.slice_from_space(self.scene_from_camera.translation), ..self }
    }

    /// The pixel that a point of the camera's own frame falls on.
    pub fn project(&self, point: Vec3) -> Vec2 {
        self.focal * point.xy() / point.z + self.centre
    }

    /// The direction of the scene that a pixel looks in.
    pub fn ray(&self, pixel: Vec2) -> DVec3 {
        self.scene_from_camera
            .transform_vector3(((pixel - self.centre) / self.focal).extend(1.0).as_dvec3())
            .normalize()
    }

    /// The slope (x/z and y/z) at which the projection's Jacobian is clamped. Without the clamp, splats beside the
    /// camera smear.
    pub(crate) fn slope_limit(&self) -> Vec2 {
        1.3 * self.size.as_vec2() / (2.0 * self.focal)
    }

    /// The slope beyond which a cloud's splats are culled. Projection would still smear a large splat over the picture
    /// from there. A trained splat has been fitted to that smear, so only merged splats are culled.
    pub(crate) fn slope_kept(&self, cloud: &SplatCloud) -> Vec2 {
        let to_edge = self.centre.abs().max((self.size.as_vec2() - self.centre).abs()) / self.focal;
        if cloud.is_merged { to_edge + 0.8 } else { Vec2::splat(1e18) }
    }
}

/// The picture size, field of view and eye height of a visitor's view.
#[derive(Clone, Copy, Debug, PartialEq, Setters)]
#[setters(prefix = "with_")]
#[non_exhaustive]
#[doc(alias = "ViewOptions")]
pub struct Eyes {
    /// The picture's width and height; by default, 1280 by 720.
    pub size: UVec2,
    /// The vertical field of view; by default, 65.
    pub fov_degrees: f32,
    /// The height of the eyes above the feet, in metres; by default, the default body's.
    pub height: f64,
}

impl Default for Eyes {
    fn default() -> Self {
        Self { size: UVec2::new(1280, 720), fov_degrees: 65.0, height: Body::default().eye_height }
    }
}
