//! The component `trigger`, which changes flags, or starts a caption, cinematic or dialogue, when a visitor enters,
//! leaves or interacts.

use std::collections::BTreeSet;

use enfilade_messages::Result;
use enfilade_messages::definition::Starter;
use enfilade_messages::id::VisitorId;
use serde::Deserialize;

use crate::component::{Component, Cue, ObjectLookup, Scene};

const CAPTION_SECONDS: f64 = 4.0;
/// The most visitors that a `once` trigger remembers. Beyond that it forgets the one with the lowest id, who joined
/// first.
const MAX_REMEMBERED: usize = 4096;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::behaviours) struct Trigger {
    on: Occasion,
    /// Whether the trigger fires only once for each visitor.
    once: bool,
    /// The flags that must all be set for the trigger to fire.
    needs: Names,
    set: Names,
    clear: Names,
    toggle: Names,
    text: Option<String>,
    dialogue: Option<String>,
    cinematic: Option<String>,
}

/// The key `on`: what a visitor must do to fire the component.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Occasion {
    #[default]
    Enter,
    Leave,
    Interact,
}

impl Occasion {
    /// The visitor who caused a cue, if the cue is of this kind.
    pub(super) fn of(self, cue: Cue) -> Option<VisitorId> {
        match (self, cue) {
            (Self::Enter, Cue::Enter(visitor))
            | (Self::Leave, Cue::Leave(visitor))
            | (Self::Interact, Cue::Interact(visitor)) => Some(visitor),
            _ => None,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(untagged, expecting = "a name, or a list of names")]
pub(super) enum Names {
    #[default]
    Nothing,
    One(String),
    Several(Vec<String>),
}

impl Names {
    pub(super) fn iter(&self) -> impl Iterator<Item = &String> {
        match self {
            Self::Nothing => [].iter(),
            Self::One(name) => std::slice::from_ref(name).iter(),
            Self::Several(names) => names.iter(),
        }
    }
}

impl Component for Trigger {
    /// The visitors for whom a `once` trigger has fired.
    type State = BTreeSet<VisitorId>;

    fn starter() -> Starter {
        let texts = ["needs", "set", "dialogue", "cinematic"];
        let starter = Starter::default().with("text", "").offering("once", true).offering("radius", 1.5);
        texts.into_iter().fold(starter, |starter, key| starter.offering(key, ""))
    }

    fn verb(&self) -> Option<&str> {
        (self.on == Occasion::Interact).then_some("use")
    }

    fn senses(&self) -> bool {
        true
    }

    fn check(&self, lookup: &ObjectLookup<'_>) -> Result<()> {
        if let Some(id) = &self.dialogue {
            lookup.dialogue(id).map_err(|problem| problem.at("dialogue"))?;
        }
        if let Some(id) = &self.cinematic {
            lookup.cinematic(id).map_err(|problem| problem.at("cinematic"))?;
        }
        Ok(())
    }

    fn handle(&self, cue: Cue, fired_for: &mut Self::State, scene: &mut Scene<'_>) -> Result<()> {
        let Some(visitor) = self.on.of(cue) else { return Ok(()) };
        if !self.needs.iter().all(|flag| scene.flag(flag)) || (self.once && !fired_for.insert(visitor)) {
            return Ok(());
        }
        if fired_for.len() > MAX_REMEMBERED {
            fired_for.pop_first();
        }
        for flag in self.set.iter() {
            scene.set_flag(flag, true)?;
        }
        for flag in self.clear.iter() {
            scene.set_flag(flag, false)?;
        }
        for flag in self.toggle.iter() {
            scene.set_flag(flag, !scene.flag(flag))?;
        }
        if let Some(text) = &self.text {
            scene.caption(visitor, text, CAPTION_SECONDS)?;
        }
        if let Some(id) = &self.cinematic {
            scene.show(visitor, id)?;
        }
        if let Some(id) = &self.dialogue {
            scene.say(visitor, id)?;
        }
        Ok(())
    }
}
