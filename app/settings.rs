//! Settings, in layers: built-in defaults, the user's `config.toml`, `ENFILADE_SECTION__KEY`, then `--set`.

use std::path::Path;

use enfilade_assets::source::{Disk, Files};
use enfilade_messages::settings::{Body, Loading, Rules, in_range};
use enfilade_messages::{Code, Problem, Result};
use figment::Figment;
use figment::providers::{Env, Format, Serialized, Toml};
use figment::value::{Dict, Value};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Settings {
    pub visitor: Body,
    pub loading: Loading,
    pub graphics: Graphics,
    pub controls: Controls,
}

/// How the explorer draws.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Graphics {
    /// Vertical, in degrees.
    pub fov: f32,
    /// The share of the window's width and height at which splats are drawn.
    pub render_scale: f32,
    pub vsync: bool,
}

impl Default for Graphics {
    fn default() -> Self {
        Self { fov: 65.0, render_scale: 1.0, vsync: true }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Controls {
    /// Degrees for each count of the mouse.
    pub mouse_sensitivity: f64,
    pub invert_y: bool,
    /// How many times faster running is than walking.
    pub run_factor: f64,
}

impl Default for Controls {
    fn default() -> Self {
        Self { mouse_sensitivity: 0.1, invert_y: false, run_factor: 2.0 }
    }
}

impl Settings {
    /// The settings, and a warning for each key that is not one of them.
    pub(crate) fn load(file: Option<&Path>, flags: &[(String, String)]) -> Result<(Self, Vec<Problem>)> {
        let file = file.filter(|path| path.exists()).map(|path| path.to_string_lossy());
        let mut layers = Vec::new();
        if let Some(name) = &file {
            let text =
                enfilade_assets::json::text(&Disk.open(name)?.read_all()?).map_err(|problem| problem.in_file(name))?;
            layers.push((name.to_string(), Figment::from(Toml::string(&text))));
        }
        let variables = Env::prefixed("ENFILADE_").filter(|key| key.as_str().contains("__")).split("__");
        layers.push(("the environment".to_owned(), Figment::from(variables)));
        let set = |layer: Figment, (key, value): &(String, String)| {
            let Ok(value) = value.parse::<Value>();
            layer.merge(Serialized::default(key, value))
        };
        layers.push(("--set".to_owned(), flags.iter().fold(Figment::new(), set)));

        let defaults = Figment::from(Serialized::defaults(Self::default()));
        let (mut merged, mut warnings, mut settings) = (defaults.clone(), Vec::new(), Self::default());
        // Each layer is checked as it is added, so that a problem names the one at fault.
        for (source, layer) in layers {
            let wrong = |error: figment::Error| {
                let words = error.kind.to_string().split_whitespace().collect::<Vec<_>>().join(" ");
                Problem::new(Code::Setting, words).in_file(&source).at(error.path.join("."))
            };
            let unknown = keys(&layer.extract().map_err(wrong)?).into_iter().filter(|key| !defaults.contains(key));
            warnings.extend(
                unknown.map(|key| Problem::new(Code::UnknownKey, "there is no such setting").in_file(&source).at(key)),
            );
            merged = merged.merge(layer);
            settings = merged.extract().map_err(wrong)?;
            settings.validate().map_err(|problem| problem.in_file(&source))?;
        }
        Ok((settings, warnings))
    }

    pub(crate) fn rules(&self) -> Rules {
        Rules { visitor: self.visitor, loading: self.loading }
    }

    fn validate(&self) -> Result<()> {
        self.rules().validate()?;
        in_range("graphics.fov", self.graphics.fov.into(), 10.0..=150.0)?;
        in_range("graphics.render_scale", self.graphics.render_scale.into(), 0.1..=2.0)?;
        in_range("controls.mouse_sensitivity", self.controls.mouse_sensitivity, 0.001..=10.0)?;
        in_range("controls.run_factor", self.controls.run_factor, 1.0..=20.0)
    }
}

/// Each `section.key` of a layer.
fn keys(layer: &Dict) -> Vec<String> {
    let of_section = |(name, value): (&String, &Value)| match value.as_dict() {
        Some(section) => section.keys().map(|key| format!("{name}.{key}")).collect(),
        None => vec![name.clone()],
    };
    layer.iter().flat_map(of_section).collect()
}
