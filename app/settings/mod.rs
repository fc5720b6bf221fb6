//! Settings, each source over the last: built-in defaults, the user's `config.toml`, `ENFILADE_SECTION__KEY`, then `--set`.

mod source;

use std::path::Path;

use enfilade_actors::server::Limits;
use enfilade_assets::json;
use enfilade_assets::source::{Disk, Files};
use enfilade_explorer::settings::{self as explorer, Controls, Graphics, Interface, Volumes};
use enfilade_explorer::{LANGUAGES, language_of};
use enfilade_messages::settings::{Body, Loading, Rules, Supervision, in_range};
use enfilade_messages::{Code, Problem, Result};
use serde::{Deserialize, Serialize};
use source::{SettingsSource, merge};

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

impl Settings {
    /// Merges and validates the sources. Returns the settings, and a warning for each unknown key.
    pub(crate) fn load(file: Option<&Path>, flags: &[(String, String)]) -> Result<(Self, Vec<Problem>)> {
        let file = file.filter(|path| path.exists()).map(|path| path.to_string_lossy());
        let mut sources = Vec::new();
        if let Some(name) = &file {
            sources.push(SettingsSource::of_file(name, &read(name)?)?);
        }
        sources.push(SettingsSource::of_environment());
        sources.push(SettingsSource::of_pairs("--set", flags));

        let mut settings = Self::default();
        let defaults = serde_json::to_value(&settings).expect("they are plain data");
        let mut merged = defaults.clone();
        let mut warnings = Vec::new();
        // Each source is checked as it is added, so that a problem names the one at fault.
        for source in sources {
            for key in source.keys_missing_from(&defaults) {
                let message = "there is no such setting; it is mistyped, or is for a later Enfilade";
                warnings.push(Problem::new(Code::UnknownKey, message).in_file(&source.name).at(key));
            }
            merge(&mut merged, source.tree);
            let in_source = |problem: Problem| problem.with_code(Code::Setting).in_file(&source.name);
            settings = json::from_tree(&merged).map_err(in_source)?;
            settings.validate().map_err(in_source)?;
        }
        Ok((settings, warnings))
    }

    /// The sections that the explorer uses.
    pub(crate) fn for_explorer(&self) -> explorer::Settings {
        let Self { visitor, graphics, controls, sound, interface, .. } = self.clone();
        explorer::Settings { visitor, graphics, controls, sound, interface }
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

/// Writes into the user's file those settings that differ from `before`. Its other lines stay as they were typed.
pub(crate) fn save_changes(settings: &explorer::Settings, before: &explorer::Settings, file: &Path) -> Result<()> {
    // The settings are compared by way of text, so that an `f32` is written as it was chosen and not as the nearest
    // double.
    let to_json = |settings: &explorer::Settings| -> serde_json::Value {
        serde_json::to_string(settings).and_then(|text| serde_json::from_str(&text)).unwrap_or_default()
    };
    let now = to_json(settings);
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

fn read(file: &str) -> Result<String> {
    json::text(&Disk.open(file)?.read_all()?).map_err(|problem| problem.in_file(file))
}
