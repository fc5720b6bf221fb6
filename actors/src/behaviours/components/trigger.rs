//! The component `trigger`.

use std::collections::BTreeSet;

use enfilade_messages::Result;
use enfilade_messages::definition::Starter;
use enfilade_messages::id::VisitorId;
use serde::Deserialize;

use crate::component::{Component, Cue, ObjectLookup, Scene};

const CAPTION_SECONDS: f64 = 4.0;
/// Of those for whom it has gone off, the latest so many to have joined are remembered.
const MAX_REMEMBERED: usize = 4096;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::behaviours) struct Trigger {
    on: Occasion,
    /// Whether it goes off only once for each visitor.
    once: bool,
    needs: Names,
    set: Names,
    clear: Names,
    toggle: Names,
    text: Option<String>,
    dialogue: Option<String>,
    cinematic: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Occasion {
    #[default]
    Enter,
    Leave,
    Interact,
}

impl Occasion {
    /// For whom a cue is this occasion, if it is.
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
        self.dialogue.as_ref().map(|id| lookup.dialogue(id)).transpose().map_err(|problem| problem.at("dialogue"))?;
        self.cinematic
            .as_ref()
            .map(|id| lookup.cinematic(id))
            .transpose()
            .map_err(|problem| problem.at("cinematic"))?;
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
        self.set.iter().try_for_each(|flag| scene.set_flag(flag, true))?;
        self.clear.iter().try_for_each(|flag| scene.set_flag(flag, false))?;
        self.toggle.iter().try_for_each(|flag| scene.set_flag(flag, !scene.flag(flag)))?;
        self.text.iter().try_for_each(|text| scene.caption(visitor, text, CAPTION_SECONDS))?;
        self.cinematic.iter().try_for_each(|id| scene.show(visitor, id))?;
        self.dialogue.iter().try_for_each(|id| scene.say(visitor, id))
    }
}
