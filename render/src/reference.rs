//! The definition of a correct picture: the forward model that captures are trained against, with no shortcut.
//!
//! This renderer is the oracle for both back ends' tests, and the source of depth maps. It draws triangles with the CPU
//! back end's rasteriser.

use enfilade_messages::splat::{Filter, Splat, sh_basis};
use glam::{Affine3A, DAffine3, DVec3, Mat2, Mat3, UVec2, Vec2, Vec3, Vec3Swizzles};

use crate::cut::Cut;
use crate::mesh::Plan;
use crate::mesh::cpu::{Cover, Covering, MeshLayer, Raster, TILE, TileCovers};
use crate::portal_views::{PortalViews, view_of};
use crate::projection::{depth_key, depth_of_key};
use crate::{Camera, Frame, Picture, Reveal};

const MIN_ALPHA: f32 = 1.0 / 255.0;
const MAX_ALPHA: f32 = 0.99;
const LEAST_TRANSMITTANCE: f32 = 0.0001;
/// How far from a splat's centre a pixel's depth may be, in standard deviations.
const DEPTH_SIGMAS: f32 = 16.0;
/// The weight of a splat's centre depth, which is used when the ray meets the splat further out than that.
const GRAZING_TRUST: f32 = 0.01;
/// Splats are of one surface if their depths differ by less than this share, besides what their slopes explain.
const SURFACE_THICKNESS: f32 = 0.03;

/// A picture, and how far away each of its pixels is.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Rendering {
    /// The colours.
    pub picture: Picture,
    /// For each pixel, the distance along the view axis at which half the light is stopped, or 0 if it never is. The
    /// distance is a mean of where the ray meets the splats of that surface, weighted by the light that each stops, so
    /// that a slope is smooth.
    pub depth: Vec<f32>,
}

/// Draws a frame.
pub fn draw(frame: &Frame) -> Rendering {
    let mut canvas = Canvas {
        portal_views: PortalViews::of(frame),
        reveal: frame.reveal,
        covers: covers_of(frame),
        ..Canvas::new(frame.camera)
    };
    let cut = Cut::of(frame);
    let mut sh = Vec::new();
    for (instance, cloud, chunks) in cut.unculled(frame) {
        let scene_from_splats = instance.scene_from_file * DAffine3::from_translation(cloud.origin);
        let clip_from_splats = instance.scene_from_clip.map(|clip| clip.inverse() * scene_from_splats);
        let camera_from_splats = instance.camera_from(cloud.origin, &frame.camera);
        let is_kept = |position: DVec3| {
            let seen = camera_from_splats.transform_point3(position).as_vec3();
            seen.xy().abs().cmple(frame.camera.slope_kept(cloud) * seen.z).all()
                && clip_from_splats.is_none_or(|clip| clip.transform_point3(position).abs().max_element() <= 1.0)
        };
        let mut add = canvas.instance_in(view_of(instance.seen_through), scene_from_splats, cloud.filter);
        for (index, splat) in chunks.iter().flat_map(|chunk| chunk.range().zip(cloud.unpack(chunk))) {
            if is_kept(splat.position.into()) {
                sh.clear();
                sh.extend(cloud.sh_of(index));
                add(&splat, &sh);
            }
        }
    }
    canvas.finish(frame.background)
}

/// What a frame's triangles and skies contribute to each pixel. The lists are empty if the frame has neither.
fn covers_of(frame: &Frame) -> Covers {
    let plan = Plan::of(frame);
    let portal_views = PortalViews::of(frame);
    let size = frame.camera.size;
    let mut raster = Raster::default();
    let Some(scene) = raster.prepare(&plan, &frame.camera, &portal_views) else { return Covers::default() };
    let mut pixels = vec![Cover::default(); size.element_product() as usize];
    let mut layers = Vec::new();
    let mut tile = TileCovers::default();
    for corner in (0..size.y)
        .step_by(TILE as usize)
        .flat_map(|y| (0..size.x).step_by(TILE as usize).map(move |x| UVec2::new(x, y)))
    {
        if scene.draw(corner, &mut tile) != Covering::Nothing {
            for Cover { transparent, .. } in &mut tile.covers {
                *transparent = layers.len() + transparent.start..layers.len() + transparent.end;
            }
            layers.append(&mut tile.layers);
            let rows = pixels.chunks_mut(size.x as usize).skip(corner.y as usize);
            let width = TILE.min(size.x - corner.x) as usize;
            for (row, drawn) in rows.zip(tile.covers.chunks(TILE as usize)) {
                row[corner.x as usize..][..width].clone_from_slice(&drawn[..width]);
            }
        }
    }
    Covers { pixels, layers }
}

/// The mesh layers and the sky over a whole picture.
#[derive(Default)]
struct Covers {
    pixels: Vec<Cover>,
    /// The transparent layers of all the pixels.
    layers: Vec<MeshLayer>,
}

impl Covers {
    /// Composites the mesh layers that are in front of a splat over its colour.
    fn over(&self, pixel: usize, colour: Vec3, key: u32) -> Vec3 {
        let Some(Cover { solid, transparent, .. }) = self.pixels.get(pixel) else { return colour };
        let is_in_front = |layer: &&MeshLayer| layer.key <= key;
        let transparent = self.layers[transparent.clone()].iter().rfind(is_in_front);
        let layers = Some(solid).filter(is_in_front).into_iter().chain(transparent);
        layers.fold(colour.extend(1.0), |colour, layer| layer.over(colour)).truncate()
    }
}

/// Collects splats, at whatever precision they come, and then composites them.
#[doc(hidden)]
pub struct Canvas {
    camera: Camera,
    portal_views: PortalViews,
    reveal: Option<Reveal>,
    covers: Covers,
    footprints: Vec<Footprint>,
}

/// A splat on screen.
struct Footprint {
    /// The splat's centre, in the camera's frame.
    position: Vec3,
    axes: Mat3,
    centre: Vec2,
    covariance: Mat2,
    colour: Vec3,
    opacity: f32,
    /// The bits of the views whose pixels the splat may touch.
    reach: u32,
}

impl Footprint {
    /// The depth of the densest point on a ray whose Z is 1, and the weight to give that depth.
    fn depth_along(&self, ray: Vec3) -> (f32, f32) {
        // These are the rows of the axes' inverse but for a common factor, and a splat with no thickness has them too.
        let Mat3 { x_axis, y_axis, z_axis } = self.axes;
        let whiten = Mat3::from_cols(y_axis.cross(z_axis), z_axis.cross(x_axis), x_axis.cross(y_axis)).transpose();
        let ray = whiten.as_dmat3() * ray.as_dvec3();
        let centre = whiten.as_dmat3() * self.position.as_dvec3();
        let past_centre = (ray.dot(centre) / ray.length_squared()) as f32 - self.position.z;
        // The screen's filter lets a splat that is seen edge on cover rays that never come near it.
        let reach = DEPTH_SIGMAS * self.axes.row(2).length();
        let is_met = past_centre.abs() <= reach && self.position.z + past_centre > 0.0;
        if is_met { (self.position.z + past_centre, 1.0) } else { (self.position.z, GRAZING_TRUST) }
    }
}

impl Canvas {
    /// An empty canvas.
    pub fn new(camera: Camera) -> Self {
        Self {
            camera,
            portal_views: PortalViews::default(),
            reveal: None,
            covers: Covers::default(),
            footprints: Vec::new(),
        }
    }

    /// Returns a function that adds one splat, with its higher harmonics, of a cloud with this placement and filter.
    pub fn instance(&mut self, scene_from_splats: DAffine3, filter: Filter) -> impl FnMut(&Splat, &[Vec3]) {
        self.instance_in(0, scene_from_splats, filter)
    }

    fn instance_in(&mut self, view: u32, scene_from_splats: DAffine3, filter: Filter) -> impl FnMut(&Splat, &[Vec3]) {
        let camera_from_splats = self.camera.scene_from_camera.inverse() * scene_from_splats;
        let eye = camera_from_splats.inverse().translation;
        move |splat, sh| {
            let centre = camera_from_splats.transform_point3(splat.position.as_dvec3()).as_vec3();
            let gaze = (splat.position.as_dvec3() - eye).normalize().as_vec3();
            let colour = splat.colour() + sh.iter().zip(sh_basis(gaze)).map(|(rgb, basis)| rgb * basis).sum::<Vec3>();
            let growth = self.reveal.map_or(1.0, |reveal| {
                let position = scene_from_splats.transform_point3(splat.position.as_dvec3());
                reveal.growth(position.distance(reveal.centre) as f32)
            });
            let colour = colour.max(Vec3::ZERO) + Reveal::GLOW * 4.0 * growth * (1.0 - growth);
            let reach = self.portal_views.reach(view, centre);
            let footprint = project(&self.camera, camera_from_splats.as_affine3a(), centre, splat, filter, growth);
            if reach != 0
                && let Some(footprint) = footprint
            {
                self.footprints.push(Footprint { colour, reach, ..footprint });
            }
        }
    }

    /// Composites front to back.
    pub fn finish(mut self, background: Vec3) -> Rendering {
        let size = self.camera.size;
        let ray = |x, y| ((UVec2::new(x, y).as_vec2() + 0.5 - self.camera.centre) / self.camera.focal).extend(1.0);
        let blank = |index: u32| {
            let view = self.portal_views.view_along(ray(index % size.x, index / size.x)) as u8;
            Pixel { light: Vec3::ZERO, transmittance: 1.0, depth: 0.0, stopped: 0.0, view, is_full: false }
        };
        let mut pixels: Vec<Pixel> = (0..size.element_product()).map(blank).collect();
        self.footprints.sort_by(|a, b| a.position.z.total_cmp(&b.position.z));
        for footprint in &self.footprints {
            let Footprint { centre, covariance, opacity, .. } = *footprint;
            let half =
                (Vec2::new(covariance.x_axis.x, covariance.y_axis.y) * 2.0 * (opacity / MIN_ALPHA).ln()).map(f32::sqrt);
            let least = (centre - half).as_uvec2();
            let end = (centre + half + 1.0).as_uvec2().min(size);
            let conic = covariance.inverse();
            let key = depth_key(footprint.position.z, self.camera.near);
            for y in least.y..end.y {
                for x in least.x..end.x {
                    let index = (y * size.x + x) as usize;
                    let pixel = &mut pixels[index];
                    if !pixel.is_full && footprint.reach >> pixel.view & 1 == 1 {
                        let offset = Vec2::new(x as f32, y as f32) + 0.5 - centre;
                        let alpha = opacity * (-0.5 * offset.dot(conic * offset)).exp();
                        pixel.cover(footprint, self.covers.over(index, footprint.colour, key), alpha, || ray(x, y));
                    }
                }
            }
        }
        let mut depth =
            Vec::from_iter(pixels.iter().map(|pixel| if pixel.transmittance > 0.5 { 0.0 } else { pixel.depth }));
        for ((pixel, depth), Cover { solid, transparent, under }) in
            pixels.iter_mut().zip(&mut depth).zip(&self.covers.pixels)
        {
            pixel.light += pixel.transmittance * under.truncate();
            pixel.transmittance *= 1.0 - under.w;
            let surfaces = self.covers.layers[transparent.clone()]
                .iter()
                .chain([solid])
                .filter(|mesh_layer| mesh_layer.colour.w >= 0.5)
                .map(|&MeshLayer { key, .. }| depth_of_key(key, self.camera.near));
            *depth = surfaces.chain(Some(*depth).filter(|&depth| depth > 0.0)).reduce(f32::min).unwrap_or(0.0);
        }
        let encode =
            |pixel: &Pixel| ((pixel.light + pixel.transmittance * background) * 255.0 + 0.5).as_u8vec3().into();
        Rendering { picture: Picture { size, pixels: pixels.iter().map(encode).collect() }, depth }
    }
}

/// A splat's footprint, still black, if it has one. `centre` is in the camera's frame.
fn project(
    camera: &Camera,
    camera_from_splats: Affine3A,
    centre: Vec3,
    splat: &Splat,
    filter: Filter,
    growth: f32,
) -> Option<Footprint> {
    let slope = (centre.xy() / centre.z).clamp(-camera.slope_limit(), camera.slope_limit());
    let axes = Mat3::from(camera_from_splats.matrix3) * splat.axes() * growth * growth;
    let across = (axes.row(0) - slope.x * axes.row(2)) * camera.focal.x / centre.z;
    let down = (axes.row(1) - slope.y * axes.row(2)) * camera.focal.y / centre.z;
    let sharp = Mat2::from_cols_array(&[across.dot(across), across.dot(down), across.dot(down), down.dot(down)]);
    let covariance = sharp + Mat2::IDENTITY * filter.dilation();
    let fading = match filter {
        Filter::Classic => 1.0,
        Filter::Antialiased => (across.cross(down).length_squared() / covariance.determinant()).sqrt(),
    };
    let opacity = splat.opacity * (1.0 - growth + growth * fading);
    (centre.z > camera.near && covariance.determinant() > 0.0 && opacity >= MIN_ALPHA).then(|| Footprint {
        position: centre,
        axes,
        centre: camera.project(centre),
        covariance,
        colour: Vec3::ZERO,
        opacity,
        reach: 0,
    })
}

#[derive(Clone, Copy)]
struct Pixel {
    light: Vec3,
    transmittance: f32,
    /// The depth of the last surface that was met with over half the light left.
    depth: f32,
    /// How much light that surface has stopped.
    stopped: f32,
    view: u8,
    is_full: bool,
}

impl Pixel {
    fn cover(&mut self, footprint: &Footprint, colour: Vec3, alpha: f32, ray: impl FnOnce() -> Vec3) {
        if alpha < MIN_ALPHA {
            return;
        }
        let alpha = alpha.min(MAX_ALPHA);
        let left = self.transmittance * (1.0 - alpha);
        if self.transmittance > 0.5 {
            let (depth, trust) = footprint.depth_along(ray());
            let share = trust * (self.transmittance - left);
            let is_same_surface =
                (depth - self.depth).abs() < SURFACE_THICKNESS * depth + (depth - footprint.position.z).abs();
            self.stopped = if is_same_surface { self.stopped + share } else { share };
            self.depth = depth + (self.depth - depth) * (1.0 - share / self.stopped);
        }
        self.is_full = left < LEAST_TRANSMITTANCE;
        if !self.is_full {
            self.light += colour * alpha * self.transmittance;
            self.transmittance = left;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// White round splats of 1 cm on the axis of a camera with a focal length of 1000 pixels.
    fn draw_on_axis(filter: Filter, depths_and_opacities: &[(f32, f32)]) -> Rendering {
        let camera = Camera::looking(DVec3::ZERO, DVec3::Z, DVec3::NEG_Y, 60.0, UVec2::new(21, 1));
        let mut canvas = Canvas::new(Camera { focal: Vec2::splat(1000.0), ..camera });
        for &(depth, opacity) in depths_and_opacities {
            let splat = Splat {
                position: Vec3::Z * depth,
                scale: Vec3::splat(0.01),
                opacity,
                dc: Splat::dc_of(Vec3::ONE),
                ..Splat::default()
            };
            canvas.instance(DAffine3::IDENTITY, filter)(&splat, &[]);
        }
        canvas.finish(Vec3::ZERO)
    }

    #[test]
    fn a_splat_has_the_analytic_profile() {
        // Its variance is 25 square pixels before the filter, and pixel 15 is five from its centre.
        let at_five_pixels = |filter| f32::from(draw_on_axis(filter, &[(2.0, 1.0)]).picture.pixels[15][0]);
        assert_eq!(at_five_pixels(Filter::Classic), (255.0 * (-12.5_f32 / 25.3).exp()).round());
        assert_eq!(at_five_pixels(Filter::Antialiased), (255.0 * 25.0 / 25.1 * (-12.5_f32 / 25.1).exp()).round());
    }

    #[test]
    fn depth_is_where_half_the_light_is_stopped() {
        let depth = draw_on_axis(Filter::Classic, &[(4.0, 0.9), (2.0, 0.3), (3.0, 0.4), (0.1, 1.0)]).depth;
        assert_eq!((depth[10], depth[0]), (3.0, 0.0));
    }
}
