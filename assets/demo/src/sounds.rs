//! The demo's sounds, written out as WAV files. Each is a sum of notes, and a note that runs past the end of a loop goes on
//! at its start, so there is no seam.

use std::f32::consts::TAU;
use std::io::Cursor;

use hound::{SampleFormat, WavSpec, WavWriter};

use enfilade_messages::maths::PortableMaths;

use super::noise::Random;

const RATE: u32 = 16_000;

pub(crate) fn sound(name: &str) -> Option<Vec<u8>> {
    let mut random = Random::new(3);
    let mut track = Track::default();
    match name {
        "air" => air(track.lasting(16.0)),
        "crickets" => crickets(track.lasting(7.0), &mut random),
        "water" => drops(track.lasting(5.0), &mut random, 150, 0.05),
        "drips" => drops(track.lasting(11.0), &mut random, 9, 0.3),
        "deep" => track.lasting(3.0).bell(0.0, 262.0, 0.5),
        "middle" => track.lasting(3.0).bell(0.0, 330.0, 0.5),
        "high" => track.lasting(3.0).bell(0.0, 392.0, 0.5),
        "chime" => {
            for note in 0..5_u8 {
                track.lasting(4.0).bell(0.14 * f32::from(note), 523.0 * 1.26_f32.portable_powi(note), 0.15);
            }
        }
        _ => return None,
    }
    track.wav().ok()
}

/// Four broken chords, as on a music box in another room.
fn air(track: &mut Track) {
    const CHORDS: [[f32; 6]; 4] = [
        [0.0, 7.0, 12.0, 16.0, 19.0, 16.0],
        [-3.0, 4.0, 9.0, 12.0, 19.0, 14.0],
        [-7.0, 0.0, 5.0, 9.0, 16.0, 12.0],
        [-5.0, 2.0, 7.0, 11.0, 14.0, 17.0],
    ];
    for (beat, semitones) in (0_u8..).zip(CHORDS.as_flattened()) {
        let pitch = 196.0 * (semitones / 12.0).portable_exp2();
        let tone = |t: f32| {
            ((TAU * pitch * t).portable_sin()
                + 0.2 * (2.0 * TAU * pitch * t).portable_sin() * (-3.0 * t).portable_exp())
                * (-1.4 * t).portable_exp()
        };
        track.add(f32::from(beat) / 1.5, 3.0, |t| 0.16 * tone(t));
    }
}

fn crickets(track: &mut Track, random: &mut Random) {
    for (pitch, chirps, gain) in [(4300.0, 12_u8, 0.06), (3700.0, 17, 0.03), (4900.0, 9, 0.02)] {
        for chirp in 0..chirps {
            let start = track.seconds() * f32::from(chirp) / f32::from(chirps) + random.between(0.0, 0.08);
            track.add(start, 0.15, |t| {
                gain * (TAU * pitch * t).portable_sin() * (TAU * 13.3 * t).portable_sin().portable_powi(4)
            });
        }
    }
}

/// A bubble's pitch rises as it dies away. Each has two echoes.
fn drops(track: &mut Track, random: &mut Random, count: u32, gain: f32) {
    for _ in 0..count {
        let start = random.between(0.0, track.seconds());
        let pitch = random.between(550.0, 1500.0);
        let gain = gain * random.between(0.3, 1.0);
        for (delay, share) in [(0.0, 1.0), (0.19, 0.3), (0.43, 0.12)] {
            track.add(start + delay, 0.12, |t| {
                gain * share * (TAU * pitch * t * (1.0 + 5.0 * t)).portable_sin() * (-45.0 * t).portable_exp()
            });
        }
    }
}

#[derive(Default)]
struct Track(Vec<f32>);

impl Track {
    fn lasting(&mut self, seconds: f32) -> &mut Self {
        self.0.resize((seconds * RATE as f32) as usize, 0.0);
        self
    }

    fn seconds(&self) -> f32 {
        self.0.len() as f32 / RATE as f32
    }

    /// A note is eased in and out, so that it does not click.
    fn add(&mut self, start: f32, seconds: f32, wave: impl Fn(f32) -> f32) {
        let first = (start * RATE as f32) as usize;
        let length = self.0.len();
        for index in 0..(seconds * RATE as f32) as usize {
            let t = index as f32 / RATE as f32;
            self.0[(first + index) % length] += wave(t) * (t / 0.003).min(4.0 * (1.0 - t / seconds)).min(1.0);
        }
    }

    /// With a church bell's partials: the hum, the prime, the tierce, the quint and the nominal.
    fn bell(&mut self, start: f32, pitch: f32, gain: f32) {
        for (ratio, share) in [(0.5, 0.2), (1.0, 0.4), (1.2, 0.15), (1.5, 0.1), (2.0, 0.3), (3.01, 0.1)] {
            self.add(start, 2.9, |t| {
                gain * share * (TAU * pitch * ratio * t).portable_sin() * (-(0.8 + ratio) * t).portable_exp()
            });
        }
    }

    fn wav(&self) -> hound::Result<Vec<u8>> {
        let mut bytes = Cursor::new(Vec::new());
        let format = WavSpec { channels: 1, sample_rate: RATE, bits_per_sample: 16, sample_format: SampleFormat::Int };
        let mut file = WavWriter::new(&mut bytes, format)?;
        self.0.iter().try_for_each(|sample| file.write_sample((sample * f32::from(i16::MAX)) as i16))?;
        file.finalize().map(|()| bytes.into_inner())
    }
}
