//! Bakes light into colours, and so turns a scene into splats.

use enfilade_messages::maths::PortableMaths;
use enfilade_messages::splat::Splat;
use glam::{Mat3, Quat, Vec3};
use rayon::prelude::*;

use super::finish::Response;
use super::scene::{Light, Scene, Surfel};
use super::shade::Shade;

/// The share of a lamp's light that arrives by bouncing, and so reaches shadows and surfaces that face away.
const BOUNCE: f32 = 0.1;
/// A lamp that gives less than this is not worth a ray; its shadows fade in above it.
const FAINT: f32 = 0.012;

/// The light that a space has besides its lamps.
pub(crate) struct Lighting {
    /// What falls on surfaces that face up, from all round.
    pub above: Vec3,
    /// The light that falls on surfaces which face down, from all round.
    pub below: Vec3,
    /// The direction and colour of a far light that casts shadows.
    pub beam: Option<(Vec3, Vec3)>,
    /// The corners of the box in which there are shadows.
    pub bounds: [Vec3; 2],
    /// The size of the finest detail in a shadow.
    pub cell: f32,
}

impl Lighting {
    pub(crate) fn bake(&self, scene: &Scene) -> Vec<Splat> {
        let shade = Shade::of(&scene.surfels, self.bounds, self.cell);
        let splat = |surfel: &Surfel| {
            let light = if surfel.finish.is_lit() { self.falling_on(surfel, &scene.lamps, &shade) } else { Vec3::ONE };
            let (thickness, opacity) = match surfel.finish.response {
                Response::Haze(opacity) => (1.0, opacity),
                _ => (0.08, 1.0),
            };
            Splat {
                position: surfel.position,
                scale: surfel.radius.extend(thickness * surfel.radius.min_element()),
                rotation: Quat::from_mat3(&Mat3::from_cols(
                    surfel.along,
                    surfel.normal.cross(surfel.along),
                    surfel.normal,
                )),
                opacity,
                dc: Splat::dc_of(develop(
                    surfel.finish.tint * (surfel.finish.pattern)(surfel.pattern_position) * light,
                )),
            }
        };
        scene.surfels.par_iter().map(splat).collect()
    }

    fn falling_on(&self, surfel: &Surfel, lamps: &[Light], shade: &Shade) -> Vec3 {
        // Baked metal cannot follow the eye, but a tight highlight towards each light reads as a gleam.
        let caught = |direction: Vec3| match (surfel.finish.response, surfel.normal.dot(direction).max(0.0)) {
            (Response::Metal, facing) => 0.6 * facing + 1.8 * facing.portable_powi(6),
            (_, facing) => facing,
        };
        let mut direct = Vec3::ZERO;
        let mut soft = self.below.lerp(self.above, 0.5 + 0.5 * surfel.normal.y);
        for lamp in lamps {
            let offset = lamp.position - surfel.position;
            let squared = offset.length_squared();
            let reach_squared = lamp.reach * lamp.reach;
            if squared >= reach_squared {
                continue;
            }
            let arriving =
                lamp.colour * ((1.0 - (squared / reach_squared).portable_powi(2)).portable_powi(2) / (squared + 0.6));
            let light = arriving * caught(offset.normalize_or_zero());
            soft += arriving * BOUNCE;
            if lamp.casts_shadows {
                let depth = (light.max_element() / FAINT - 1.0).min(1.0);
                let lost = if depth > 0.0 { depth * (1.0 - shade.visibility(surfel, lamp.position)) } else { 0.0 };
                direct += light * (1.0 - lost);
            } else {
                soft += light;
            }
        }
        if let Some((direction, colour)) = self.beam.filter(|&(direction, _)| caught(direction) > 0.0) {
            direct += colour * caught(direction) * shade.visibility(surfel, surfel.position + direction * 40.0);
        }
        let openness = shade.openness(surfel);
        soft * openness + direct * (0.5 + 0.5 * openness)
    }
}

/// A film-like curve, so that bright marble keeps its veins, then an encoding a little harder than sRGB, for contrast.
fn develop(light: Vec3) -> Vec3 {
    light.map(|linear| (1.0 - (-2.0 * linear.max(0.0)).portable_exp()).portable_powf(0.54))
}

/// Adds the image in still water at height `level` of each splat that `is_mirrored`. The images really are under the
/// ground, which hides them except where it has a hole, so they move with the eye as reflections do.
pub(crate) fn reflect(splats: &mut Vec<Splat>, level: f32, tint: Vec3, is_mirrored: impl Fn(Vec3) -> bool) {
    let image = |splat: &Splat| {
        let [x, y, z, w] = splat.rotation.to_array();
        Splat {
            position: splat.position.with_y(2.0 * level - splat.position.y),
            rotation: Quat::from_xyzw(-x, y, -z, w),
            dc: Splat::dc_of(splat.colour() * tint),
            ..*splat
        }
    };
    // Dim surfaces well above the water are mirrored at half the resolution. Lamps, stars and the bank stay sharp.
    let thinned = |(index, splat): (usize, &Splat)| {
        let is_dim = splat.opacity == 1.0 && splat.colour().max_element() < 0.6;
        let is_soft = is_dim && splat.position.y > level + 0.45 && splat.scale.y > 0.02;
        let (stride, growth) = if is_soft { (4, 2.0) } else { (1, 1.0) };
        (index % stride == 0).then(|| Splat { scale: splat.scale * growth, ..image(splat) })
    };
    let is_seen = |splat: &&Splat| splat.position.y > level && is_mirrored(splat.position);
    let images: Vec<_> = splats.iter().filter(is_seen).enumerate().filter_map(thinned).collect();
    splats.extend(images);
}
