//! Shades a point of a triangle on the CPU. `light.wgsl` has the same lighting model.
//!
//! The model is glTF's: Lambert's diffuse term, and GGX with Smith's correlated shadowing and Schlick's Fresnel term.
//! Ambient light is brighter from above, which gives a metal something to reflect.

use std::sync::Arc;

use enfilade_messages::model::{Alpha, MapCoordinates, Material, Texture, Vertex, Wrap};
use glam::{U8Vec4, Vec2, Vec3, Vec4, Vec4Swizzles};

use super::RasterFrame;
use super::maps::{MapPoint, decode, encode};
use super::tile::interpolate;
use super::triangle::{Planes, Triangle};
use crate::mesh::light_env::LightEnv;
use crate::mesh::plan::{Batch, MeshCopy};

/// A point of a tile, on a triangle.
pub(super) struct Fragment<'a> {
    pub triangle: &'a Triangle,
    pub planes: &'a Planes,
    pub at: Vec2,
}

/// A fragment's geometry and base colour, before lighting.
struct SurfacePoint<'a> {
    copy: &'a MeshCopy,
    batch: &'a Batch,
    vertices: [&'a Vertex; 3],
    weights: Vec3,
    /// The barycentric weights one pixel across and one pixel down. They are computed only if the material has a map.
    next_weights: [Vec3; 2],
    /// The base colour, in linear light and without the copy's tint.
    base: Vec4,
}

/// The inputs of the reflectance function at one point.
struct Brdf {
    normal: Vec3,
    to_eye: Vec3,
    diffuse: Vec3,
    /// The reflectance at normal incidence (F0).
    specular: Vec3,
    roughness: f32,
}

impl RasterFrame<'_> {
    /// Returns a fragment's base colour, or `None` where the alpha mask discards it.
    pub(super) fn base_colour(&self, fragment: &Fragment<'_>) -> Option<Vec4> {
        let point = self.point(fragment);
        point.opacity().map(|_| point.base)
    }

    /// Returns a fragment's lit colour, sRGB-encoded and premultiplied, or `None` where the alpha mask discards it.
    pub(super) fn shade(&self, fragment: &Fragment<'_>) -> Option<Vec4> {
        let point = self.point(fragment);
        let opacity = point.opacity()?;
        Some(self.lit(fragment.triangle, &point).extend(1.0) * opacity)
    }

    /// Returns a fragment's lit colour, sRGB-encoded, ignoring its opacity.
    pub(super) fn light(&self, fragment: &Fragment<'_>) -> Vec3 {
        self.lit(fragment.triangle, &self.point(fragment))
    }

    fn point(&self, &Fragment { triangle, planes, at }: &Fragment<'_>) -> SurfacePoint<'_> {
        let copy = &self.plan.copies[triangle.copy as usize];
        let batch = self.batch_of(copy);
        let weights = planes.weights(at);
        let vertices = triangle.vertices.map(|index| &batch.mesh.vertices()[index as usize]);
        let material = &batch.material;
        let has_maps = batch.colour_map.is_some() || material.other_maps().iter().any(|(map, _)| map.is_some());
        let next_weights = if has_maps { Vec2::AXES.map(|step| planes.weights(at + step)) } else { [weights; 2] };
        let vertex_colour = interpolate(vertices.map(|vertex| U8Vec4::from(vertex.colour).as_vec4()), weights) / 255.0;
        let mut point =
            SurfacePoint { copy, batch, vertices, weights, next_weights, base: material.colour * vertex_colour };
        if let Some(map) = &batch.colour_map {
            let texel = point.read(map, vertices.map(|vertex| vertex.uv), None);
            point.base *= decode(texel.xyz()).extend(texel.w);
        }
        point
    }

    fn lit(
        &self,
        triangle: &Triangle,
        point @ &SurfacePoint { copy, batch, weights, base, .. }: &SurfacePoint<'_>,
    ) -> Vec3 {
        let material: &Material = &batch.material;
        let light_env = &self.plan.light_envs[copy.view as usize];
        let colour = base.xyz() * copy.tint.xyz();
        if material.is_unlit {
            return encode(colour);
        }
        let positions @ [a, b, c] = triangle.corners.map(|corner| corner.position);
        let position = interpolate(positions, weights);
        let flat = (b - a).cross(c - a).normalize_or_zero();
        // The eye is at the origin. Both normals are flipped to the side of the triangle that it sees.
        let flat = if flat.dot(position) > 0.0 { -flat } else { flat };
        let smooth = interpolate(triangle.corners.map(|corner| corner.normal), weights).normalize_or(flat);
        let smooth = if smooth.dot(flat) < 0.0 { -smooth } else { smooth };
        let read = |map: &Option<Arc<Texture>>, coordinates: &MapCoordinates| {
            map.as_ref()
                .map(|map| point.read(map, point.vertices.map(|vertex| coordinates.at(vertex)), coordinates.wrap))
        };
        let surface = read(&material.surface_map, &material.surface_map_coordinates).unwrap_or(Vec4::ONE);
        let metallic = material.metallic * surface.z;
        let brdf = Brdf {
            normal: point.apply_normal_map(smooth, [b - a, c - a]),
            to_eye: -position.normalize_or_zero(),
            diffuse: colour * (1.0 - metallic),
            specular: Vec3::splat(0.04).lerp(colour, metallic),
            roughness: (material.roughness * surface.y).clamp(0.08, 1.0),
        };

        let occlusion = read(&material.occlusion_map, &material.occlusion_map_coordinates).map_or(1.0, |texel| texel.x);
        let mut light = brdf.ambient(light_env) * (1.0 + material.occlusion_strength * (occlusion - 1.0));
        if brdf.normal.dot(light_env.to_sun) > 0.0 {
            light += brdf.reflect(light_env.to_sun)
                * light_env.sun
                * (1.0 - self.shadow(copy.view, position + smooth * 2.0 * light_env.shadow_texel, f32::INFINITY));
        }
        for light_params in light_env.lights.iter().take_while(|light_params| light_params.range > 0.0) {
            let (to_light, distance) = (light_params.position - position).normalize_and_length();
            let range_falloff = (1.0 - (distance / light_params.range).powi(4)).max(0.0);
            let cone_falloff = ((-to_light.dot(light_params.axis) - light_params.outer)
                / (light_params.inner - light_params.outer))
                .clamp(0.0, 1.0);
            light += brdf.reflect(to_light)
                * light_params.colour
                * (range_falloff * cone_falloff * cone_falloff / (distance * distance).max(0.04));
        }
        let emission = read(&material.emission_map, &material.emission_map_coordinates);
        let emission = emission.map_or(Vec3::ONE, |texel| decode(texel.xyz()));
        encode(light + material.emission * emission * copy.tint.xyz())
    }
}

impl SurfacePoint<'_> {
    /// Reads a map whose coordinates at the triangle's corners are `uvs`.
    fn read(&self, map: &Texture, uvs: [Vec2; 3], wrap: Option<[Wrap; 2]>) -> Vec4 {
        let uv = interpolate(uvs, self.weights);
        let steps = self.next_weights.map(|weights| interpolate(uvs, weights) - uv);
        MapPoint { uv, steps, wrap: wrap.unwrap_or(self.batch.material.wrap) }.read(map)
    }

    fn opacity(&self) -> Option<f32> {
        let own = match self.batch.material.alpha {
            Alpha::Mask(cutoff) if self.base.w < cutoff => return None,
            Alpha::Blend => self.base.w,
            _ => 1.0,
        };
        Some((own * self.copy.tint.w).clamp(0.0, 1.0))
    }

    /// Perturbs a normal by the material's normal map. `edges` lead from the triangle's first corner to the other two.
    fn apply_normal_map(&self, normal: Vec3, edges: [Vec3; 2]) -> Vec3 {
        let material = &self.batch.material;
        let Some(map) = &material.normal_map else { return normal };
        let uvs = self.vertices.map(|vertex| material.normal_map_coordinates.at(vertex));
        let first = uvs[1] - uvs[0];
        let second = uvs[2] - uvs[0];
        // Vertices carry no tangents, so the tangent frame is derived from the edges and their texture coordinates.
        let along =
            |way: Vec3| (way * first.perp_dot(second).signum()).reject_from_normalized(normal).normalize_or_zero();
        let right = along(edges[0] * second.y - edges[1] * first.y);
        let down = along(edges[1] * first.x - edges[0] * second.x);
        let bump = self.read(map, uvs, material.normal_map_coordinates.wrap).xyz() * 2.0 - 1.0;
        ((right * bump.x - down * bump.y) * material.normal_scale + normal * bump.z).normalize_or(normal)
    }
}

impl Brdf {
    /// Returns the light reflected towards the eye from a source of strength 1 in the direction `to_light`.
    fn reflect(&self, to_light: Vec3) -> Vec3 {
        let half = (to_light + self.to_eye).normalize_or_zero();
        let alpha_squared = self.roughness.powi(4);
        let lit = self.normal.dot(to_light).max(0.0);
        let n_dot_v = self.normal.dot(self.to_eye).max(1e-3);
        let distribution = alpha_squared / (self.normal.dot(half).powi(2) * (alpha_squared - 1.0) + 1.0).powi(2);
        let smith_term = |one: f32, other: f32| one * (other * other * (1.0 - alpha_squared) + alpha_squared).sqrt();
        let fresnel = self.specular.lerp(Vec3::ONE, (1.0 - half.dot(self.to_eye)).max(0.0).powi(5));
        (self.diffuse + fresnel * (0.5 * distribution / (smith_term(lit, n_dot_v) + smith_term(n_dot_v, lit)))) * lit
    }

    fn ambient(&self, light_env: &LightEnv) -> Vec3 {
        let n_dot_v = self.normal.dot(self.to_eye).clamp(0.0, 1.0);
        let rise = (2.0 * n_dot_v * self.normal - self.to_eye).dot(light_env.up) / (0.2 + 1.8 * self.roughness);
        let glancing =
            self.specular.lerp(self.specular.max(Vec3::splat(1.0 - self.roughness)), (1.0 - n_dot_v).powi(5));
        light_env.ambient
            * (self.diffuse * (0.75 + 0.25 * self.normal.dot(light_env.up))
                + glancing * (0.95 + 0.6 * rise.clamp(-1.0, 1.0)))
    }
}

impl LightEnv {
    /// Returns the sky's colour along a ray, sRGB-encoded and opaque.
    pub(super) fn sky_along(&self, ray: Vec3) -> Vec4 {
        let [zenith, horizon, ground] = self.sky;
        let rise = ray.dot(self.up) * ray.length_recip();
        if rise > 0.0 {
            horizon.lerp(zenith, 1.0 - (1.0 - rise).powi(3))
        } else {
            horizon.lerp(ground, (-8.0 * rise).min(1.0))
        }
    }
}
