//! Two scans of one place, each in a frame of its own, and the truth of how they fit.

use std::collections::BTreeMap;
use std::ops::Range;

use enfilade_messages::splat::Splat;
use fastrand::Rng;
use glam::{DAffine3, DMat4, DVec3, Vec3, vec3};

use super::flat::{Finish, Flat, Scanner};
use super::house::{any_rotation, between, moved};

pub struct Pair {
    pub splats: [Vec<Splat>; 2],
    /// From the place, in metres, to each file's frame.
    pub frames: [DAffine3; 2],
}

/// A scanner that stands at one point, and records only the nearest surface in each direction.
#[derive(Clone, Copy)]
pub struct Sensor {
    pub position: Vec3,
    /// It sees within `half_angle` degrees of this direction.
    pub forward: Vec3,
    pub half_angle: f32,
    /// A spinning lidar sees only rings, which are this many degrees apart.
    pub ring_spacing: Option<f32>,
}

impl Sensor {
    /// The splats of a dense scan that the sensor would have recorded.
    pub fn observe(&self, splats: &[Splat]) -> Vec<Splat> {
        const PIXEL_DEGREES: f32 = 1.5;
        let elevation = |ray: Vec3| ray.normalize().y.asin().to_degrees();
        let pixel = |ray: Vec3| {
            [ray.x.atan2(ray.z).to_degrees(), elevation(ray)].map(|degrees| (degrees / PIXEL_DEGREES).floor() as i32)
        };
        let mut depths = BTreeMap::new();
        for ray in splats.iter().map(|splat| splat.position - self.position) {
            let depth = depths.entry(pixel(ray)).or_insert(f32::INFINITY);
            *depth = ray.length().min(*depth);
        }
        let is_recorded = |splat: &&Splat| {
            let ray = splat.position - self.position;
            ray.angle_between(self.forward).to_degrees() <= self.half_angle
                && ray.length() < 1.05 * depths[&pixel(ray)]
                && self.ring_spacing.is_none_or(|spacing| elevation(ray).rem_euclid(spacing) < 0.4)
        };
        splats.iter().filter(is_recorded).copied().collect()
    }
}

impl Pair {
    /// What two sensors record of a flat.
    pub fn observed(flat: &Flat, sensors: [Sensor; 2], seed: u64) -> Self {
        let random = &mut Rng::with_seed(seed);
        let scans = sensors.map(|sensor| {
            let scanner = Scanner { spacing: 0.022, floaters: 0.0, ..Scanner::random(random.u64(..)) };
            sensor.observe(&flat.scan(scanner, |_| true))
        });
        Self::scattered(scans, random)
    }

    /// Two scans of a generated flat that share a part of their length, the second with this `gain`.
    pub fn of_flat(seed: u64, overlap: Range<f32>, gain: Vec3) -> Self {
        let finish =
            [Finish::Mottled, Finish::Painted, Finish::Mottled, Finish::Painted, Finish::Grey][seed as usize % 5];
        let flat = Flat::new(seed, 1 + seed as usize % 3, 6, finish);
        let random = &mut Rng::with_seed(!seed);
        let way = vec3(1.0, 0.0, between(random, -0.3, 0.3));
        let share = (2.0 - between(random, overlap.start, overlap.end)).recip();
        let along = |at: Vec3| 0.5 + (at - flat.size / 2.0).dot(way) / flat.size.x;
        let a = flat.scan(Scanner::random(random.u64(..)), |at| along(at) < share);
        let b = flat.scan(Scanner { gain, ..Scanner::random(random.u64(..)) }, |at| along(at) > 1.0 - share);
        Self::scattered([a, b], random)
    }

    /// Two parts of a capture, cut across one of its two longer axes. Each splat is given to one of them at most.
    pub fn cut_from(splats: &[Splat], seed: u64, overlap: Range<f32>, gain: Vec3) -> Self {
        let random = &mut Rng::with_seed(seed);
        let quantile = |axis: usize, share: f32| {
            let mut values = Vec::from_iter(splats.iter().map(|splat| splat.position[axis]));
            *values.select_nth_unstable_by((splats.len() as f32 * share) as usize, f32::total_cmp).1
        };
        let shortest = Vec3::from([0, 1, 2].map(|axis| quantile(axis, 0.95) - quantile(axis, 0.05))).min_position();
        let axis = (shortest + 1 + seed as usize % 2) % 3;
        let share = (2.0 - between(random, overlap.start, overlap.end)).recip();
        let end = quantile(axis, share);
        let start = quantile(axis, 1.0 - share);
        let (mut a, mut b): (Vec<Splat>, Vec<Splat>) = splats.iter().partition(|_| random.bool());
        a.retain(|splat| splat.position[axis] < end);
        b.retain(|splat| splat.position[axis] > start);
        for splat in &mut b {
            splat.dc = Splat::dc_of(splat.colour() * gain);
        }
        Self::scattered([a, b], random)
    }

    /// Each is turned any way, and moved. The second is from half to twice the size of the first.
    pub fn scattered(splats: [Vec<Splat>; 2], random: &mut Rng) -> Self {
        let scales = [1.0, between(random, -1.0, 1.0).exp2()];
        let frames =
            scales.map(|scale| (any_rotation(random), scale, Vec3::from([(); 3].map(|()| between(random, -9.0, 9.0)))));
        Self {
            splats: [0, 1].map(|side| moved(&splats[side], frames[side].0, frames[side].1, frames[side].2)),
            frames: frames.map(|(turn, scale, shift)| {
                DAffine3::from_scale_rotation_translation(DVec3::splat(scale.into()), turn.as_dquat(), shift.as_dvec3())
            }),
        }
    }

    /// Both as PLY files.
    pub fn files(&self) -> [Vec<u8>; 2] {
        self.splats.each_ref().map(|splats| super::ply::splats(splats, DVec3::ZERO))
    }

    fn truth(&self) -> DAffine3 {
        self.frames[1] * self.frames[0].inverse()
    }

    /// How far off the `transform` that `align` has printed is: in degrees, and in metres as the mean over the splats of the first scan.
    pub fn error(&self, transform: [f64; 16]) -> (f64, f64) {
        let slip = self.truth().inverse() * DAffine3::from_mat4(DMat4::from_cols_array(&transform));
        let points = self.splats[0].iter().map(|splat| splat.position.as_dvec3());
        let metres = points.map(|point| slip.transform_point3(point).distance(point)).sum::<f64>();
        let turn = slip.to_scale_rotation_translation().1;
        (2.0 * turn.xyz().length().min(1.0).asin().to_degrees(), metres / self.splats[0].len() as f64)
    }
}
