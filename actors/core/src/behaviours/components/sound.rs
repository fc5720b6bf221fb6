//! The component `sound`, which plays a sound file from its object.

use enfilade_messages::Result;
use enfilade_messages::definition::Starter;
use enfilade_messages::furnishing::Bus;
use serde::Deserialize;

use super::switch::{Switch, SwitchState};
use crate::component::{Component, Cue, ObjectLookup, Scene, Sound};

#[derive(Deserialize)]
pub(in crate::behaviours) struct SoundComponent {
    url: String,
    #[serde(default)]
    on: Switch,
    #[serde(default)]
    bus: Bus,
    volume: Option<f32>,
    range: Option<f32>,
    #[serde(rename = "loop")]
    is_looping: Option<bool>,
}

impl SoundComponent {
    fn sound(&self) -> Sound {
        let is_looping = self.is_looping.unwrap_or(self.on == Switch::Start);
        Sound { bus: self.bus, volume: self.volume, range: self.range, is_looping }
    }
}

impl Component for SoundComponent {
    type State = SwitchState;

    fn starter() -> Starter {
        Starter::default()
            .with("url", "sound.ogg")
            .offering("volume", 1.0)
            .offering("range", 8.0)
            .offering("loop", true)
    }

    fn verb(&self) -> Option<&str> {
        self.on.verb()
    }

    fn senses(&self) -> bool {
        self.on == Switch::Enter
    }

    fn ticks(&self) -> bool {
        matches!(self.on, Switch::Flag(_))
    }

    fn check(&self, lookup: &ObjectLookup<'_>) -> Result<()> {
        lookup.sound(&self.url).and_then(|_| self.sound().check())
    }

    /// A loop plays for as long as the switch is on. Any other sound plays to its end each time that it is triggered.
    fn handle(&self, cue: Cue, switch: &mut SwitchState, scene: &mut Scene<'_>) -> Result<()> {
        let sound = self.sound();
        let has_toggled = self.on.update(cue, switch, scene);
        // A space's sounds are cleared when its last visitor leaves, so these must start again on `Init`.
        let is_resumed = cue == Cue::Init && (sound.is_looping || self.on == Switch::Start);
        let should_play = match cue {
            Cue::Interact(_) if !sound.is_looping => true,
            _ => switch.is_on && (has_toggled || is_resumed),
        };
        if should_play || (has_toggled && sound.is_looping) {
            scene.stop_sound(Some(&self.url));
        }
        if should_play { scene.play(&self.url, sound) } else { Ok(()) }
    }
}
