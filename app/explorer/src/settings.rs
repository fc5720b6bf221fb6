//! The settings that the explorer reads, and that its menu changes.

use enfilade_messages::furnishing::Bus;
use enfilade_messages::settings::Body;
use serde::{Deserialize, Serialize};

/// The explorer's settings. Each field is a section of `config.toml`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Settings {
    /// The visitor's size and speed.
    pub visitor: Body,
    /// How the scene is drawn.
    pub graphics: Graphics,
    /// How input moves the view.
    pub controls: Controls,
    /// How loud each kind of sound is.
    pub sound: Volumes,
    /// Which languages are shown.
    pub interface: Interface,
}

/// How the explorer draws.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Graphics {
    /// The vertical field of view, in degrees.
    pub fov: f32,
    /// The share of the window's width and height at which splats are drawn.
    pub render_scale: f32,
    /// The most pixels to a point at which splats are drawn, however dense the screen.
    pub max_pixel_ratio: f32,
    /// The most splats that are drawn at once; 0 to go by the device.
    pub max_splats: u64,
    /// Whether detail and resolution are lowered while the view moves, to hold `target_fps`.
    pub governor: bool,
    /// The frame rate that the governor aims for; 0 means 60 with a GPU, and 30 without.
    pub target_fps: f32,
    /// Whether frames wait for the display.
    pub vsync: bool,
    /// Whether a wave uncovers a capture when its world opens.
    pub reveal: bool,
}

impl Default for Graphics {
    fn default() -> Self {
        Self {
            fov: 65.0,
            render_scale: 1.0,
            max_pixel_ratio: 2.0,
            max_splats: 0,
            governor: true,
            target_fps: 0.0,
            vsync: true,
            reveal: true,
        }
    }
}

/// How the mouse, the keys and a gamepad move the view.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Controls {
    /// How far the view turns for each count of the mouse, in degrees.
    pub mouse_sensitivity: f64,
    /// How fast the view turns with a gamepad's stick pushed all the way, in degrees a second.
    pub stick_sensitivity: f64,
    /// Whether looking up and looking down are swapped.
    pub invert_y: bool,
    /// How many times faster running is than walking.
    pub run_factor: f64,
}

impl Default for Controls {
    fn default() -> Self {
        Self { mouse_sensitivity: 0.1, stick_sensitivity: 150.0, invert_y: false, run_factor: 2.0 }
    }
}

/// The master volume and each bus's volume, as linear gains.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Volumes {
    /// The master volume.
    pub volume: f32,
    /// The volume of music.
    pub music: f32,
    /// The volume of ambient sound.
    pub ambience: f32,
    /// The volume of sound effects.
    pub effects: f32,
    /// The volume of speech.
    pub voice: f32,
}

impl Default for Volumes {
    fn default() -> Self {
        Self { volume: 1.0, music: 1.0, ambience: 1.0, effects: 1.0, voice: 1.0 }
    }
}

impl Volumes {
    /// The gain of a bus, with the master volume applied.
    pub fn of(self, bus: Bus) -> f32 {
        let bus_volume = match bus {
            Bus::Music => self.music,
            Bus::Ambience => self.ambience,
            Bus::Voice => self.voice,
            _ => self.effects,
        };
        self.volume * bus_volume
    }

    /// Lists every volume with its key in the settings.
    pub fn each(&mut self) -> [(&'static str, &mut f32); 5] {
        let Self { volume, music, ambience, effects, voice } = self;
        [("volume", volume), ("music", music), ("ambience", ambience), ("effects", effects), ("voice", voice)]
    }
}

/// The interface's languages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Interface {
    /// A language's tag, or `auto` for the system's.
    pub language: String,
    /// The tag of the subtitles' language, `auto` for the interface's, or `off`.
    pub subtitles: String,
}

impl Default for Interface {
    fn default() -> Self {
        Self { language: "auto".to_owned(), subtitles: "auto".to_owned() }
    }
}
