//! Parses a hand tracker's readings, from one message or from a file of JSON lines, and places their landmarks before
//! the eye.

use enfilade_assets::{Library, json};
use enfilade_messages::{Code, Problem, Result};
use enfilade_render::LANDMARKS;
use glam::Vec3;
use serde::Deserialize;

use super::Hand;

const MAX_FILE_BYTES: u64 = 64 << 20;
/// How many readings a second a file has, if they have no times.
const DEFAULT_READINGS_PER_SEC: f64 = 30.0;
const MAX_SECS: f64 = 86_400.0;
/// The distance from a glove's wrist to the knuckle of its middle finger.
const PALM_METRES: f32 = 0.09;
/// How far a hand goes as it crosses the tracker's picture from top to bottom.
const SWEEP_METRES: f32 = 0.6;
/// The landmark at the wrist.
const WRIST: usize = 0;
/// The landmark at the base of the middle finger.
const MIDDLE_KNUCKLE: usize = 9;

/// What a tracker saw at one moment.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(expecting = "a reading such as {\"landmarks\": [[{\"x\": 0.5, \"y\": 0.5, \"z\": 0}, …]]}")]
pub struct Reading {
    /// The time since the start of the file, in seconds.
    pub time: Option<f64>,
    /// The aspect ratio of the tracker's picture, which is 4 to 3 by default.
    aspect: Option<f32>,
    #[serde(default)]
    landmarks: Vec<[Landmark; LANDMARKS]>,
    /// The state of a gamepad that only the tracker's page or program can reach.
    pub gamepad: Option<crate::Pad>,
}

/// A point of a hand. `x` and `y` are fractions of the picture from its top left, and `z` is depth past the wrist, in
/// widths of the picture.
#[derive(Clone, Copy, Debug, Deserialize)]
struct Landmark {
    x: f32,
    y: f32,
    z: f32,
}

impl Reading {
    /// Places the first two hands before the eye. The tracker's camera faces the visitor, so its left is their right,
    /// and a larger hand is further ahead.
    pub(super) fn hands(&self) -> impl Iterator<Item = Hand> {
        let aspect = self.aspect.unwrap_or(4.0 / 3.0);
        let place = move |landmarks: &[Landmark; LANDMARKS]| {
            let points = landmarks.map(|Landmark { x, y, z }| Vec3::new((0.5 - x) * aspect, 0.5 - y, -z * aspect));
            let palm_size = points[WRIST].distance(points[MIDDLE_KNUCKLE]);
            let knuckle = (points[MIDDLE_KNUCKLE] * SWEEP_METRES).with_z((0.3 + palm_size).min(0.8));
            // Every glove is scaled to the same size, about its knuckle.
            points.map(|point| knuckle + (point - points[MIDDLE_KNUCKLE]) * PALM_METRES / palm_size)
        };
        self.landmarks.iter().take(2).map(place).filter(|hand| hand.iter().all(|point| point.length() < 2.0))
    }
}

/// Reads a file that has one reading a line. Returns each reading with its time in seconds.
pub fn read_file(library: &Library, url: &str) -> Result<Vec<(f64, Reading)>> {
    let file = library.files.open(url)?;
    if file.size() > MAX_FILE_BYTES {
        return Err(
            Problem::new(Code::TooLarge, format!("a file of hands may have {} MiB", MAX_FILE_BYTES >> 20)).in_file(url)
        );
    }
    let text = json::text(&file.read_all()?).map_err(|problem| problem.in_file(url))?;
    let interval_secs = DEFAULT_READINGS_PER_SEC.recip();
    // Starting one interval early puts a first reading that has no time at 0.
    let mut last_secs = -interval_secs;
    let mut readings = Vec::new();
    for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
        let at_line = |problem: Problem| problem.in_file(format_args!("{url}, line {}", index + 1));
        let reading: Reading = json::parse(line).map_err(at_line)?;
        let secs = reading.time.unwrap_or(last_secs + interval_secs);
        if !(last_secs.max(0.0)..=MAX_SECS).contains(&secs) {
            return Err(at_line(
                Problem::new(Code::Invalid, "times must rise from 0, and stay within a day").at("time"),
            ));
        }
        last_secs = secs;
        readings.push((secs, reading));
    }
    Ok(readings)
}
