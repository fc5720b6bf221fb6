//! One message from a tracker, or one line of a file.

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
/// From a glove's wrist to its middle finger, in metres.
const PALM_METRES: f32 = 0.09;
/// How far a hand goes as it crosses the tracker's picture from top to bottom.
const SWEEP_METRES: f32 = 0.6;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(expecting = "a reading such as {\"landmarks\": [[{\"x\": 0.5, \"y\": 0.5, \"z\": 0}, …]]}")]
pub(crate) struct Reading {
    /// In a file, seconds from its start.
    pub time: Option<f64>,
    /// Of the tracker's picture; by default, 4 to 3.
    aspect: Option<f32>,
    #[serde(default)]
    landmarks: Vec<[Landmark; LANDMARKS]>,
    /// For a gamepad that only the tracker's page or program can reach.
    pub gamepad: Option<crate::explorer::Pad>,
}

/// Shares of the picture's width and height from its top left; and depth past the wrist, in widths.
#[derive(Clone, Copy, Debug, Deserialize)]
struct Landmark {
    x: f32,
    y: f32,
    z: f32,
}

impl Reading {
    /// The first two. The tracker's camera faces the visitor, so its left is their right, and a larger hand is further ahead.
    pub(super) fn hands(&self) -> impl Iterator<Item = Hand> {
        let aspect = self.aspect.unwrap_or(4.0 / 3.0);
        let place = move |landmarks: &[Landmark; LANDMARKS]| {
            let points = landmarks.map(|Landmark { x, y, z }| Vec3::new((0.5 - x) * aspect, 0.5 - y, -z * aspect));
            let size = points[0].distance(points[9]);
            let knuckle = (points[9] * SWEEP_METRES).with_z((0.3 + size).min(0.8));
            points.map(|point| knuckle + (point - points[9]) * PALM_METRES / size)
        };
        self.landmarks.iter().take(2).map(place).filter(|hand| hand.iter().all(|point| point.length() < 2.0))
    }
}

/// The readings of a file that has one a line, each with its time.
pub(crate) fn read_file(library: &Library, url: &str) -> Result<Vec<(f64, Reading)>> {
    let file = library.files.open(url)?;
    if file.size() > MAX_FILE_BYTES {
        return Err(
            Problem::new(Code::TooLarge, format!("a file of hands may have {} MiB", MAX_FILE_BYTES >> 20)).in_file(url)
        );
    }
    let text = json::text(&file.read_all()?).map_err(|problem| problem.in_file(url))?;
    let mut last = -DEFAULT_READINGS_PER_SEC.recip();
    let read = |(index, line): (usize, &str)| {
        let at_line = |problem: Problem| problem.in_file(format_args!("{url}, line {}", index + 1));
        let reading: Reading = json::parse(line, |_| {}).map_err(at_line)?;
        last = Some(reading.time.unwrap_or(last + DEFAULT_READINGS_PER_SEC.recip()))
            .filter(|time| (last.max(0.0)..=MAX_SECS).contains(time))
            .ok_or_else(|| {
                at_line(Problem::new(Code::Invalid, "times must rise from 0, and stay within a day").at("time"))
            })?;
        Ok((last, reading))
    };
    text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()).map(read).collect()
}
