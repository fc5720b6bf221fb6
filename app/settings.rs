//! Settings, in layers: built-in defaults, the user's `config.toml`, `ENFILADE_SECTION__KEY`, then `--set`.

use std::path::Path;

use enfilade_actors::server::Limits;
use enfilade_assets::source::{Disk, Files};
use enfilade_messages::furnishing::Bus;
use enfilade_messages::settings::{Body, Loading, Rules, Supervision, in_range};
use enfilade_messages::{Code, Problem, Result};
use figment::Figment;
use figment::providers::{Env, Format, Serialized, Toml};
use figment::value::{Dict, Value};
use serde::{Deserialize, Serialize};

use crate::explorer::{LANGUAGES, language_of};
use crate::output::{unwritable, write_in_folder};

/// All settings. Each field is a section of `config.toml`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Settings {
    pub visitor: Body,
    pub loading: Loading,
    pub supervision: Supervision,
    pub graphics: Graphics,
    pub controls: Controls,
    pub sound: Volumes,
    pub interface: Interface,
    pub server: Limits,
}

/// How the explorer draws.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Graphics {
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
    pub vsync: bool,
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

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Controls {
    /// How far the view turns for each count of the mouse, in degrees.
    pub mouse_sensitivity: f64,
    /// How fast the view turns with a gamepad's stick pushed all the way, in degrees a second.
    pub stick_sensitivity: f64,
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
pub(crate) struct Volumes {
    pub volume: f32,
    pub music: f32,
    pub ambience: f32,
    pub effects: f32,
    pub voice: f32,
}

impl Default for Volumes {
    fn default() -> Self {
        Self { volume: 1.0, music: 1.0, ambience: 1.0, effects: 1.0, voice: 1.0 }
    }
}

impl Volumes {
    /// The gain of a bus, with the master volume applied.
    pub(crate) fn of(self, bus: Bus) -> f32 {
        let bus_volume = match bus {
            Bus::Music => self.music,
            Bus::Ambience => self.ambience,
            Bus::Voice => self.voice,
            _ => self.effects,
        };
        self.volume * bus_volume
    }

    /// Lists every volume with its key in the settings.
    pub(crate) fn each(&mut self) -> [(&'static str, &mut f32); 5] {
        let Self { volume, music, ambience, effects, voice } = self;
        [("volume", volume), ("music", music), ("ambience", ambience), ("effects", effects), ("voice", voice)]
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Interface {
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

impl Settings {
    /// Merges and validates the layers. Returns the settings, and a warning for each unknown key.
    pub(crate) fn load(file: Option<&Path>, flags: &[(String, String)]) -> Result<(Self, Vec<Problem>)> {
        let file = file.filter(|path| path.exists()).map(|path| path.to_string_lossy());
        let mut layers = Vec::new();
        if let Some(name) = &file {
            layers.push((name.to_string(), Figment::from(Toml::string(&read(name)?))));
        }
        let variables = Env::prefixed("ENFILADE_").filter(|key| key.as_str().contains("__")).split("__");
        layers.push(("the environment".to_owned(), Figment::from(variables)));
        let mut from_flags = Figment::new();
        for (key, value) in flags {
            let Ok(value) = value.parse::<Value>();
            from_flags = from_flags.merge(Serialized::default(key, value));
        }
        layers.push(("--set".to_owned(), from_flags));

        let defaults = Figment::from(Serialized::defaults(Self::default()));
        let mut merged = defaults.clone();
        let mut warnings = Vec::new();
        let mut settings = Self::default();
        // Each layer is checked as it is added, so that a problem names the one at fault.
        for (source, layer) in layers {
            let wrong = |error: figment::Error| {
                let words = error.kind.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
                Problem::new(Code::Setting, words).in_file(&source).at(error.path.join("."))
            };
            let unknown = keys(&layer.extract().map_err(wrong)?).into_iter().filter(|key| !defaults.contains(key));
            let message = "there is no such setting; it is mistyped, or is for a later Enfilade";
            warnings.extend(unknown.map(|key| Problem::new(Code::UnknownKey, message).in_file(&source).at(key)));
            merged = merged.merge(layer);
            settings = merged.extract().map_err(wrong)?;
            settings.validate().map_err(|problem| problem.in_file(&source))?;
        }
        Ok((settings, warnings))
    }

    /// Writes into the user's file those settings that differ from `before`. Its other lines stay as they were typed.
    pub(crate) fn save_changes(&self, before: &Self, file: &Path) -> Result<()> {
        // The settings are compared by way of text, so that an `f32` is written as it was chosen and not as the nearest
        // double.
        let to_json = |settings: &Self| -> serde_json::Value {
            serde_json::to_string(settings).and_then(|text| serde_json::from_str(&text)).unwrap_or_default()
        };
        let now = to_json(self);
        let before = to_json(before);
        if now == before {
            return Ok(());
        }
        let text = if file.exists() { read(&file.to_string_lossy())? } else { String::new() };
        let mut document: toml_edit::DocumentMut = text.parse().map_err(|error| unwritable(file, error))?;
        for (name, section) in now.as_object().into_iter().flatten() {
            let changed = section.as_object().into_iter().flatten().filter(|&(key, value)| before[name][key] != *value);
            for (key, value) in changed {
                let mut value: toml_edit::Value = value.to_string().parse().map_err(|error| unwritable(file, error))?;
                let table = document.entry(name).or_insert_with(toml_edit::table).as_table_like_mut();
                let item = table
                    .ok_or_else(|| unwritable(file, format_args!("{name} is not a table")))?
                    .entry(key)
                    .or_insert(toml_edit::Item::None);
                // The decor is the spacing and any comment on the line.
                if let Some(old) = item.as_value() {
                    value.decor_mut().clone_from(old.decor());
                }
                *item = value.into();
            }
        }
        write_in_folder(file, |out| write!(out, "{document}").map_err(|error| unwritable(file, error)))
    }

    pub(crate) fn rules(&self) -> Rules {
        Rules::default().with_visitor(self.visitor).with_loading(self.loading).with_supervision(self.supervision)
    }

    fn validate(&self) -> Result<()> {
        self.rules().validate()?;
        self.server.validate()?;
        in_range("graphics.fov", self.graphics.fov.into(), 10.0..=150.0)?;
        in_range("graphics.render_scale", self.graphics.render_scale.into(), 0.1..=2.0)?;
        in_range("graphics.max_pixel_ratio", self.graphics.max_pixel_ratio.into(), 0.25..=16.0)?;
        in_range("graphics.target_fps", self.graphics.target_fps.into(), 0.0..=1000.0)?;
        let language = &self.interface.language;
        if language != "auto" && language_of([language.clone()]).is_none() {
            let known = LANGUAGES.map(|(tag, ..)| tag).join(", ");
            let message = format!("there is no catalogue for it; use auto, {known}, or a later Enfilade that has one");
            return Err(Problem::new(Code::Setting, message).at("interface.language"));
        }
        in_range("controls.mouse_sensitivity", self.controls.mouse_sensitivity, 0.001..=10.0)?;
        in_range("controls.stick_sensitivity", self.controls.stick_sensitivity, 1.0..=1000.0)?;
        let mut volumes = self.sound;
        for (key, share) in volumes.each() {
            in_range(&format!("sound.{key}"), (*share).into(), 0.0..=1.0)?;
        }
        in_range("controls.run_factor", self.controls.run_factor, 1.0..=20.0)
    }
}

fn read(file: &str) -> Result<String> {
    enfilade_assets::json::text(&Disk.open(file)?.read_all()?).map_err(|problem| problem.in_file(file))
}

/// Lists each `section.key` that a layer sets.
fn keys(layer: &Dict) -> Vec<String> {
    let of_section = |(name, value): (&String, &Value)| match value.as_dict() {
        Some(section) => section.keys().map(|key| format!("{name}.{key}")).collect(),
        None => vec![name.clone()],
    };
    layer.iter().flat_map(of_section).collect()
}
