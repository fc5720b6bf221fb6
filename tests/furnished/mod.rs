//! Objects, what they do, and how they are seen and heard.

mod appearance;
mod cinematics;
mod components;
mod demo;
mod drawing;
#[cfg(target_os = "linux")]
mod explorer;
mod exporters;
mod fabrik;
mod hands;
mod models;
mod objects;
mod scripts;
#[cfg(unix)]
mod shared;
mod sound;
mod square;
mod textures;
mod translucency;

use std::f32::consts::TAU;

use enfilade_render::Picture;
use glam::UVec2;
use serde_json::{Value, json};

use crate::support::furnishing::{hall, object, position_of, thing};
use crate::support::{Product, events, read_picture};

fn furnished(objects: Value) -> Product {
    Product::with([("hall", hall(objects))])
}

fn script(lines: &str) -> Value {
    json!({ "name": "script", "source": lines })
}

fn reports(run: &Value) -> Value {
    events(run, "object:reported").into_iter().map(|event| event["report"].clone()).collect()
}

fn count(picture: &Picture, is_it: impl Fn([u8; 3]) -> bool) -> usize {
    picture.pixels.iter().filter(|pixel| is_it(**pixel)).count()
}

/// Whether one channel of a pixel far outshines the others.
fn is_mostly(channel: usize, pixel: [u8; 3]) -> bool {
    (1..3).all(|other| u32::from(pixel[channel]) > 2 * u32::from(pixel[(channel + other) % 3]) + 30)
}

fn middle(picture: &Picture) -> [u8; 3] {
    let UVec2 { x, y } = picture.size;
    picture.pixels[(y / 2 * x + x / 2) as usize]
}

impl Product {
    fn stroll(&self, steps: Value) -> Value {
        self.walk("hall.json", steps, &["--strict"])
    }

    /// The hall from its spawn.
    fn glance(&self, flags: &[&str]) -> Picture {
        self.run(&[&["render", "hall.json", "-o", "glance.png", "--size", "320x180"], flags].concat()).succeeded();
        read_picture(self.path("glance.png"))
    }

    fn write_swatch(&self, name: &str, colour: [u8; 3]) {
        image::RgbImage::from_pixel(8, 8, colour.into()).save(self.path(name)).unwrap();
    }

    /// A whole number of cycles of 440 Hz, at half of full scale.
    pub fn write_tone(&self, name: &str, seconds: f32) {
        let format = hound::WavSpec {
            channels: 1,
            sample_rate: 22_000,
            bits_per_sample: 16,
            sample_format: hound::SampleFormat::Int,
        };
        let mut file = hound::WavWriter::create(self.path(name), format).unwrap();
        for index in 0..(seconds * 22_000.0) as u32 {
            file.write_sample((16_384.0 * (TAU * index as f32 / 50.0).sin()) as i16).unwrap();
        }
        file.finalize().unwrap();
    }
}
