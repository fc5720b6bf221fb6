//! Works out how a capture stands: where its bulk is, which way is up, and how large it is.
//!
//! A sample of the splats is gathered into small [patches](patch), whose normals give the three axes that floors
//! and walls follow. The capture is then looked at [as a room](room) standing on each end of each axis, and the
//! likeliest is taken. Nothing here has a unit, until the room's height is compared with that of real rooms.

mod door;
mod patch;
mod room;

use enfilade_messages::splat::{Splat, SplatCloud};
use glam::{DVec3, Mat3, Vec3};
pub(crate) use patch::Plane;
use patch::{Moments, Patch};
use room::Room;

use crate::bytes::vec3;
use crate::stats::quantile;

const MAX_SAMPLES: usize = 150_000;
/// Fainter splats are haze, not surface.
pub(crate) const LEAST_OPACITY: f32 = 0.02;
/// A capture this close to one of its axes is level already.
const LEVEL_DEGREES: f64 = 0.7;

/// A sample of a capture, without its sky and far strays. Positions are relative to the cloud's origin.
pub(crate) struct Survey {
    samples: Vec<Splat>,
    /// The radius that holds most of the samples.
    pub spread: f32,
    /// The usual distance between samples on a surface.
    spacing: f32,
    normals: Vec<Vec3>,
}

impl Survey {
    pub(crate) fn of(cloud: &SplatCloud) -> Self {
        let mut random = fastrand::Rng::with_seed(0);
        let mut samples = Vec::new();
        for chunk in &cloud.chunks {
            let picked =
                cloud.splats[chunk.range()].iter().filter(|_| random.usize(..cloud.splats.len()) < MAX_SAMPLES);
            let splats = picked.map(|packed| packed.unpack(chunk.position_of(packed)));
            samples.extend(splats.filter(|splat| splat.opacity >= LEAST_OPACITY));
        }
        let middle = vec3(|axis| quantile(&mut samples.iter().map(|s| s.position[axis]).collect::<Vec<_>>(), 0.5));
        let mut distances: Vec<f32> = samples.iter().map(|splat| splat.position.distance(middle)).collect();
        distances.sort_unstable_by(f32::total_cmp);
        let reach = 2.0 * core_radius(&distances);
        samples.retain(|splat| splat.position.distance(middle) <= reach);
        let spread = quantile(&mut distances[..samples.len()], 0.8).max(1e-6);

        let patches = patch::gather(&samples, Mat3::IDENTITY, spread / 8.0);
        let normals = patches.iter().filter(|patch| patch.roughness < 0.15).map(|patch| patch.normal).collect();
        let crowd = quantile(&mut patches.iter().map(|patch| patch.count as f32).collect::<Vec<_>>(), 0.5);
        Self { samples, spread, spacing: spread / 8.0 / crowd.max(1.0).sqrt(), normals }
    }

    /// Where the sampled splats are.
    pub(crate) fn positions(&self) -> impl Iterator<Item = Vec3> + '_ {
        self.samples.iter().map(|splat| splat.position)
    }

    /// How large the sampled splats are.
    pub(crate) fn scales(&self) -> impl Iterator<Item = Vec3> + '_ {
        self.samples.iter().map(|splat| splat.scale)
    }

    /// Which way is up. A capture with no floor or ground to go by is taken to have its format's `usual_up`.
    pub(crate) fn up(&self, usual_up: DVec3) -> DVec3 {
        let Some(first) = patch::commonest(&self.normals, |_| true) else { return usual_up };
        // Under a pitched roof, the commonest surface follows none of the room's axes.
        let mut frames = vec![self.frame_about(first)];
        for _ in 0..2 {
            let is_new = |normal: Vec3| frames.iter().all(|frame| (*frame * normal).abs().max_element() < 0.95);
            let other =
                patch::commonest(&self.normals, is_new).filter(|&other| 7 * self.facing(other) > self.normals.len());
            frames.extend(other.map(|other| self.frame_about(other)));
        }
        let rooms = frames.into_iter().flat_map(|frame| self.rooms(frame, usual_up.as_vec3()));
        let likeliest = rooms.max_by(|a, b| a.likelihood().total_cmp(&b.likelihood())).filter(Room::has_floor);
        let up = likeliest.map(|room| self.fit_floor(&room)).or_else(|| self.ground(first, usual_up.as_vec3()));
        up.map_or(usual_up, |up| snap_to_axis(up.as_dvec3().normalize()))
    }

    /// The capture as a room along each axis of a frame, the better way up.
    fn rooms(&self, frame: Mat3, usual_up: Vec3) -> [Room; 3] {
        let (patches, points) = (self.fine_patches(frame), Vec::from_iter(self.positions().map(|point| frame * point)));
        [0, 1, 2].map(|axis| {
            let [one, other] = [1.0, -1.0].map(|sign| Room::new(&patches, &points, frame, axis, sign));
            if one.stands_better_than(&other, usual_up) { one } else { other }
        })
    }

    /// How many flat patches face along a direction, or against it.
    fn facing(&self, direction: Vec3) -> usize {
        self.normals.iter().filter(|normal| normal.dot(direction).abs() > 0.98).count()
    }

    /// The commonest normal, if it could be that of the ground in a capture taken with the camera roughly upright.
    fn ground(&self, commonest: Vec3, usual_up: Vec3) -> Option<Vec3> {
        let alike = self.facing(commonest);
        let lean = commonest.dot(usual_up);
        (alike >= 12 && 5 * alike >= self.normals.len() && lean.abs() > 0.72).then(|| commonest * lean.signum())
    }

    /// Metres for each unit of the file, if this is a room that cannot be in metres already.
    pub(crate) fn scale(&self, up: DVec3) -> Option<f64> {
        let frame = self.frame_about(up.normalize().as_vec3());
        let room = Room::new(&self.fine_patches(frame), &[], frame, 0, 1.0);
        let splat_size = quantile(&mut self.scales().map(Vec3::max_element).collect::<Vec<_>>(), 0.5);
        room.metres_per_unit(splat_size)
    }

    /// The level direction that most walls face, or any if there are none.
    pub(crate) fn wall_normal(&self, up: Vec3) -> Vec3 {
        let commonest = patch::commonest(&self.normals, |normal| normal.dot(up).abs() < 0.17);
        commonest.map_or_else(|| up.any_orthonormal_vector(), |normal| normal.reject_from(up).normalize())
    }

    /// Three perpendicular axes, as rows: `first`, then those that the other surfaces follow.
    fn frame_about(&self, first: Vec3) -> Mat3 {
        let second = self.wall_normal(first);
        Mat3::from_cols(first, second, first.cross(second)).transpose()
    }

    /// Patches in `frame`, small enough to show doors and furniture.
    fn fine_patches(&self, frame: Mat3) -> Vec<Patch> {
        let extent = |axis| {
            let mut values: Vec<f32> = self.positions().step_by(7).map(|p| frame.row(axis).dot(p)).collect();
            quantile(&mut values, 0.97) - quantile(&mut values, 0.03)
        };
        let size = (vec3(extent).min_element() / 14.0).clamp(self.spread / 60.0, self.spread / 12.0);
        patch::gather(&self.samples, frame, size.max(2.6 * self.spacing))
    }

    /// The normal of the plane through the floor's splats, which is truer than any patch's.
    fn fit_floor(&self, room: &Room) -> Vec3 {
        let (mut normal, mut level, mut band) = (room.up, room.floor_level, 0.4 * room.patch_size);
        for _ in 0..4 {
            let near: Vec<Vec3> = self.positions().filter(|p| (p.dot(normal) - level).abs() < band).collect();
            let Some(plane) = near.iter().copied().collect::<Moments>().plane() else { break };
            normal = plane.normal * plane.normal.dot(room.up).signum();
            level = plane.centre.dot(normal);
            let mut misses: Vec<f32> = near.iter().map(|p| (p.dot(normal) - level).abs()).collect();
            band = (3.5 * quantile(&mut misses, 0.5)).clamp(0.01 * room.patch_size, band);
        }
        // Ground that slopes is no reason to lean the walls.
        if normal.angle_between(room.up) < 2.5_f32.to_radians() { normal } else { room.up }
    }
}

/// The radius past which next to nothing lies for as far again. `distances` are sorted.
fn core_radius(distances: &[f32]) -> f32 {
    let within = |radius: f32| distances.partition_point(|&distance| distance <= radius);
    let mut radius = distances.get(distances.len() / 3).map_or(0.0, |distance| distance.max(1e-6));
    while 200 * (within(2.0 * radius) - within(radius)) > distances.len() {
        radius *= 1.1;
    }
    radius
}

fn snap_to_axis(up: DVec3) -> DVec3 {
    let axis = up.abs().max_position();
    let nearest = DVec3::AXES[axis] * up[axis].signum();
    if up.angle_between(nearest) < LEVEL_DEGREES.to_radians() { nearest } else { up }
}
