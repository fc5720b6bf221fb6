//! Computes the lighting of one view, in the camera's frame, and fits its shadow map.

use bytemuck::{Pod, Zeroable};
use enfilade_messages::definition::{Lighting, Sky};
use glam::{DAffine3, DMat3, DVec3, Vec3, Vec3Swizzles, Vec4, Vec4Swizzles};

use crate::projection::rows_of;
use crate::{Frame, Placed, PlacedLight};

/// The side of a shadow map, in texels.
pub(super) const SHADOW_SIDE: u32 = 1024;
/// How many views can have a shadow map. The nearest views get them.
pub(super) const SHADOW_MAPS: u32 = 4;
/// How far from the eye shadows have faded away, in metres.
pub(super) const SHADOW_REACH: f32 = 30.0;

/// One view's lighting uniforms. `light.wgsl` reads the same layout. Colours are linear, except the sky's.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct LightEnv {
    /// The rows of the matrix that takes all that casts a shadow into the unit cube, with Z along the sun's rays.
    pub shadow_from_camera: [Vec4; 3],
    pub up: Vec3,
    pub has_sky: u32,
    pub to_sun: Vec3,
    /// The number of the view's shadow map, counted from 1, or 0 if it has none.
    pub shadow_map: u32,
    pub sun: Vec3,
    /// The width of a texel of the shadow map, in metres.
    pub shadow_texel: f32,
    pub ambient: Vec3,
    /// The depth range of the shadow map, in metres.
    pub shadow_depth: f32,
    /// The zenith, the horizon and the ground.
    pub sky: [Vec4; 3],
    /// The lights nearest the eye, nearest first. Unused slots have a range of 0.
    pub lights: [LightParams; PlacedLight::MOST],
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct LightParams {
    pub position: Vec3,
    pub range: f32,
    pub colour: Vec3,
    /// The cosine of the angle from the axis at which the light begins to fade.
    pub inner: f32,
    pub axis: Vec3,
    /// The cosine of the angle from the axis at which the light has faded out.
    pub outer: f32,
}

/// The lighting settings of one view's space, and its transform. A frame with no spaces gets the default lighting.
pub(super) struct ViewLighting {
    pub lighting: Lighting,
    camera_from_space: DAffine3,
}

impl ViewLighting {
    pub(super) fn of(frame: &Frame, placed: Option<&Placed>) -> Self {
        let lighting = placed.and_then(|placed| placed.place.as_ref()?.space_def.layer.lighting).unwrap_or_default();
        let scene_from_space = placed.map_or(DAffine3::IDENTITY, |placed| placed.scene_from_space);
        Self { lighting, camera_from_space: frame.camera.scene_from_camera.inverse() * scene_from_space }
    }

    fn sun_direction(&self) -> DVec3 {
        self.lighting.sun.direction.normalize_or(DVec3::NEG_Y)
    }
}

impl LightEnv {
    /// Builds a view's lighting without shadows, which [`Self::fit_shadows`] adds.
    pub(super) fn new<'a>(
        frame: &Frame,
        view_lighting: &ViewLighting,
        lights: impl Iterator<Item = &'a PlacedLight>,
    ) -> Self {
        let Lighting { ambient, sun, .. } = view_lighting.lighting;
        let sky = view_lighting.lighting.backdrop();
        let to_camera =
            |direction| view_lighting.camera_from_space.transform_vector3(direction).normalize_or_zero().as_vec3();
        let mut light_env = Self {
            up: to_camera(DVec3::Y),
            to_sun: to_camera(-view_lighting.sun_direction()),
            sun: sun.colour.linear() * sun.intensity,
            ambient: ambient.colour.linear() * ambient.intensity,
            has_sky: sky.is_some().into(),
            sky: sky
                .map(|Sky { zenith, horizon, ground }| [zenith, horizon, ground].map(|it| it.0.extend(1.0)))
                .unwrap_or_default(),
            ..Self::default()
        };
        let distance = |light: &LightParams| {
            if light.range > 0.0 { light.position.length() } else { f32::INFINITY }
        };
        // An insertion sort keeps the nearest lights and drops the rest.
        for mut light in lights.map(|light| LightParams::of(light, frame)) {
            for slot in &mut light_env.lights {
                if distance(&light) < distance(slot) {
                    std::mem::swap(slot, &mut light);
                }
            }
        }
        light_env
    }

    /// Fits a shadow map round the casters' bounding spheres that are within reach, and returns whether there are any.
    /// Texels keep their places in the space, so that a shadow's edge does not crawl as the camera moves.
    pub(super) fn fit_shadows(&mut self, view_lighting: &ViewLighting, casters: impl Iterator<Item = Vec4>) -> bool {
        let (across, down) = view_lighting.sun_direction().any_orthonormal_pair();
        let sun_from_space =
            DAffine3::from_mat3(DMat3::from_cols(across, down, view_lighting.sun_direction()).transpose());
        let sun_from_camera = sun_from_space * view_lighting.camera_from_space.inverse();
        let eye = sun_from_camera.translation;
        let reach = f64::from(SHADOW_REACH);
        let mut min = DVec3::INFINITY;
        let mut max = DVec3::NEG_INFINITY;
        for ball in casters {
            let centre = sun_from_camera.transform_point3(ball.xyz().as_dvec3());
            let radius = f64::from(ball.w);
            if (centre - eye).xy().abs().max_element() < reach + radius {
                min = min.min(centre - radius);
                max = max.max(centre + radius);
            }
        }
        if min.x > max.x {
            return false;
        }
        let corner = min.xy().max(eye.xy() - reach);
        let far_corner = max.xy().min(eye.xy() + reach);
        // The side is a power of two and the origin a whole number of texels, which keeps the grid still.
        let side = (1.02 * (far_corner - corner).max_element()).max(8.0).log2().ceil().exp2();
        let texel = side / f64::from(SHADOW_SIDE);
        let depth = 1.01 * (max.z - min.z) + 0.01;
        let origin = (((corner / texel).floor() - 2.0) * texel).extend(min.z);
        let shadow_from_sun =
            DAffine3::from_scale(DVec3::new(side, side, depth).recip()) * DAffine3::from_translation(-origin);
        self.shadow_from_camera = rows_of(shadow_from_sun * sun_from_camera);
        self.shadow_texel = texel as f32;
        self.shadow_depth = depth as f32;
        true
    }
}

impl LightParams {
    fn of(PlacedLight { light, scene_from_light, .. }: &PlacedLight, frame: &Frame) -> Self {
        let camera_from_light = frame.camera.scene_from_camera.inverse() * *scene_from_light;
        // A light with no cone gets cosines below -1, so that no direction fades.
        let [inner, outer] =
            light.cone.map_or([-2.0, -3.0], |degrees| [0.35, 0.5].map(|share| (share * degrees).to_radians().cos()));
        Self {
            position: camera_from_light.translation.as_vec3(),
            range: light.range,
            colour: light.colour.linear() * light.intensity,
            inner: inner.max(outer + 1e-4),
            axis: camera_from_light.matrix3.z_axis.normalize_or_zero().as_vec3(),
            outer,
        }
    }
}
