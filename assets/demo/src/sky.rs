//! The sky, and the hills under it.
//!
//! All of it is hundreds of metres off: far enough to hold still as the visitor walks, and to be left out of colliders.

use enfilade_messages::maths::PortableMaths;
use glam::{FloatExt, Vec2, Vec3, vec2, vec3};

use super::finish::{CANDLE, Finish};
use super::noise::{Random, fractal, noise, ramp};
use super::scene::{Scene, bearing, series};

/// The yaw at which the sun went down.
pub(crate) const SUNSET: f32 = -28.0;
const RADIUS: f32 = 900.0;

pub(crate) const DUSK: Sky = Sky {
    zenith: vec3(0.009, 0.018, 0.08),
    middle: vec3(0.035, 0.065, 0.22),
    horizon: vec3(0.22, 0.13, 0.22),
    afterglow: vec3(2.1, 0.8, 0.05),
    cloud: vec3(0.95, 0.24, 0.15),
    stars: 500,
    moon: vec2(-8.0, 21.0),
};

pub(crate) const NIGHT: Sky = Sky {
    zenith: vec3(0.002, 0.004, 0.02),
    middle: vec3(0.008, 0.018, 0.07),
    horizon: vec3(0.04, 0.085, 0.19),
    afterglow: vec3(0.9, 0.3, 0.01),
    cloud: vec3(0.09, 0.05, 0.08),
    stars: 5000,
    moon: vec2(6.0, 14.0),
};

/// The sky at one hour.
pub(crate) struct Sky {
    zenith: Vec3,
    middle: Vec3,
    horizon: Vec3,
    afterglow: Vec3,
    /// The colour of clouds that still catch the sun.
    cloud: Vec3,
    stars: u32,
    /// The moon's yaw and pitch.
    moon: Vec2,
}

impl Sky {
    /// The dome, with its stars and moon.
    pub(crate) fn dome(&self) -> Scene {
        let mut scene = Scene::default();
        // Rows crowd towards the horizon, where the colour changes fastest.
        let pitch_of = |row: f32| -4.0 + 0.55 * row + 0.000_21 * row.portable_powi(3);
        for row in series(0.0, 1.0, 66) {
            let pitch = pitch_of(row).min(89.0);
            let rise = pitch_of(row + 0.5) - pitch_of(row - 0.5);
            let count = (360.0 * pitch.to_radians().portable_cos() / rise.max(2.0)).ceil().max(6.0);
            for yaw in series(row * 137.5, 360.0 / count, count as u32) {
                let step = |by: Vec2| toward(vec2(yaw, pitch) + by / 2.0) - toward(vec2(yaw, pitch) - by / 2.0);
                let direction = toward(vec2(yaw, pitch));
                let spread = RADIUS * 1.25;
                let u = step(Vec2::X * 360.0 / count) * spread;
                let v = step(Vec2::Y * rise) * spread;
                scene.patch(direction * RADIUS, u, v, Finish::glow(self.clouded(direction)));
            }
        }
        self.stars(&mut scene);
        self.moon(&mut scene);
        scene
    }

    /// The colour of the clear sky in a direction.
    pub(crate) fn clear(&self, direction: Vec3) -> Vec3 {
        let height = direction.y.max(0.0);
        let blue = self.middle.lerp(self.zenith, ramp(0.15, 0.8, height));
        let glow = sunward(direction);
        let rose = self.cloud * 0.26 * glow * (-height / 0.2).portable_exp();
        blue.lerp(self.horizon, (-height / 0.14).portable_exp())
            + rose
            + self.afterglow * glow * glow * (-height / 0.096).portable_exp()
    }

    fn clouded(&self, direction: Vec3) -> Vec3 {
        let streaks = fractal(direction * vec3(3.2, 26.0, 3.2));
        let cover = ramp(0.52, 0.74, streaks) * ramp(0.04, 0.12, direction.y) * ramp(0.55, 0.2, direction.y);
        let lit = (self.horizon * 0.6).lerp(self.cloud, sunward(direction) * ramp(0.65, 0.1, direction.y));
        self.clear(direction).lerp(lit, 0.85 * cover)
    }

    fn stars(&self, scene: &mut Scene) {
        let mut random = Random::new(1);
        let galaxy = vec3(0.75, 0.5, 0.3).normalize();
        for star in 0..self.stars {
            // The brightest come out first, and the rest gather in the Milky Way.
            let anywhere = random.direction();
            let is_milky = star > 1500;
            let squash = if is_milky { random.between(0.72, 1.0) } else { 0.0 };
            let direction = (anywhere - galaxy * galaxy.dot(anywhere) * squash).normalize();
            let direction = direction * direction.y.signum();
            let clearness = ramp(0.3, 0.06, self.clear(direction).element_sum() / 3.0) * ramp(0.03, 0.25, direction.y);
            let size = if is_milky { 0.2 } else { 0.28 + 0.75 * random.between(0.0, 1.0).portable_powi(7) };
            let colour = vec3(1.0, 1.3, 2.2).lerp(vec3(2.2, 1.6, 1.0), random.between(0.0, 1.0));
            let opacity = clearness * random.between(0.35, 0.9) * (0.4 + size);
            if opacity > 0.04 {
                scene.halo(direction * RADIUS * 0.85, size, colour, opacity.min(1.0));
            }
            if is_milky && star % 12 == 0 {
                let dust = ramp(0.3, 0.7, noise(direction * 6.0));
                scene.halo(direction * RADIUS * 0.88, 26.0, vec3(0.13, 0.12, 0.24), 0.1 * dust * clearness);
            }
        }
    }

    /// A crescent, whose lit side is towards the sunset.
    fn moon(&self, scene: &mut Scene) {
        const SIZE: f32 = 19.0;
        let direction = toward(self.moon);
        let centre = direction * RADIUS * 0.8;
        let u = toward(vec2(SUNSET, -8.0)).reject_from(direction).normalize();
        scene.halo(centre * 1.04, SIZE * 2.2, vec3(0.5, 0.5, 0.7), 0.16);
        for (x, y) in series(-1.0, 0.04, 51).flat_map(|x| series(-1.0, 0.04, 51).map(move |y| (x, y))) {
            if x * x + y * y < 1.0 && x > 0.45 * (1.0 - y * y).sqrt() {
                let glow = Finish::glow(vec3(2.6, 2.2, 1.5) * (0.6 + 0.6 * noise(vec3(x, y, 0.0) * 5.0)));
                scene.dot(centre + (u * x + u.cross(direction) * y) * SIZE, -direction, 0.025 * SIZE, glow);
            }
        }
    }

    /// A ring of hills whose crest is about `pitch` degrees above the horizon, give or take `relief`. `mist` is the
    /// share of its colour that is the air's.
    pub(crate) fn ridge(&self, scene: &mut Scene, distance: f32, [pitch, relief]: [f32; 2], mist: f32) {
        let crest = |yaw: f32| {
            let along = bearing(yaw) * 3.4 + Vec3::Y * distance;
            let peaks = |scale: f32| 1.0 - 2.0 * (noise(along * scale) - 0.5).abs();
            let height = 0.5 * noise(along * 0.8) + 0.36 * peaks(1.7) + 0.15 * peaks(4.3) + 0.08 * noise(along * 13.0);
            bearing(yaw) * distance
                + Vec3::Y * distance * (pitch + relief * (height - 0.62) * 4.0).to_radians().portable_tan()
        };
        let degree = distance * 1f32.to_radians();
        // Only the skyline needs small splats: each row below it is twice as coarse.
        let rows = [0.12, 0.24, 0.5, 1.0, 1.6, 2.2, 2.8, 3.4_f32].into_iter().scan(0.0, |drop, height| {
            *drop += height;
            Some((*drop - height / 2.0, height))
        });
        for (drop, height) in rows {
            let width = (2.5 * height).clamp(0.5, 2.5);
            for yaw in series(0.0, width, (360.0 / width).ceil() as u32) {
                let air = self.clear(bearing(yaw).with_y(0.1)).lerp(self.horizon, 0.6);
                let colour = vec3(0.002, 0.005, 0.011).lerp(air, mist.lerp(mist * 1.3 + 0.13, ramp(0.0, 6.0, drop)));
                let along = crest(yaw + width / 2.0) - crest(yaw - width / 2.0);
                let position = crest(yaw) - Vec3::Y * drop * degree;
                scene.patch(position, along * 1.15, Vec3::Y * height * degree * 1.15, Finish::glow(colour));
            }
        }
        let mut random = Random::new(distance as u64);
        for _ in 0..if mist < 0.4 { 9 } else { 0 } {
            let village = crest(random.between(0.0, 360.0)) * 0.93 - Vec3::Y * random.between(1.2, 2.6) * degree;
            for _ in 0..14 {
                let window = village + random.direction() * vec3(2.2, 0.45, 2.2) * degree * random.between(0.1, 1.0);
                scene.spark(window, random.between(0.02, 0.05) * degree, CANDLE * 0.8);
            }
        }
    }

    /// The sky and the hills, as they are seen from the valley.
    pub(crate) fn over_valley(&self) -> Scene {
        let mut scene = self.dome();
        self.ridge(&mut scene, 640.0, [3.0, 1.5], 0.36);
        self.ridge(&mut scene, 480.0, [1.0, 1.2], 0.12);
        scene
    }
}

/// The unit vector with this yaw and pitch, in degrees.
pub(crate) fn toward(Vec2 { x: yaw, y: pitch }: Vec2) -> Vec3 {
    let (sin, cos) = pitch.to_radians().portable_sin_cos();
    bearing(yaw) * cos + Vec3::Y * sin
}

/// From 1 over the sunset to 0 opposite it.
fn sunward(direction: Vec3) -> f32 {
    (0.5 + 0.5 * direction.dot(bearing(SUNSET))).portable_powi(3)
}
