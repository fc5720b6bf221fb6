//! The Escape menu: where to go in this world, which world to open, and the languages of subtitles.

use std::collections::BTreeSet;

use enfilade_messages::definition::{DEMO, Target};
use enfilade_messages::passage::{Reason, Refusal, Request};

use super::{Choice, LoadProgress};
use crate::history::History;
use crate::panels::Tab;
use crate::ui_action::UiAction;
use crate::world::WorldView;

pub(crate) struct MenuView {
    /// A small heading over the world's name.
    pub rubric: String,
    pub world_name: String,
    pub open_tab: Tab,
    pub tabs: Vec<(Tab, String)>,
    /// The places to go to, once the visitor is in a world.
    pub places: Option<PlaceList>,
    pub worlds: WorldList,
    /// The tags of the languages that the loaded spaces have subtitles in.
    pub subtitle_languages: BTreeSet<String>,
    /// The world that is being opened.
    pub opening: Option<LoadProgress>,
}

/// The layers that are listed for the visitor, and the visitor's waypoints.
pub(crate) struct PlaceList {
    pub layers: Vec<Choice>,
    pub waypoints: Vec<Choice>,
    /// A line that says how many waypoints are yet to be found.
    pub waypoints_left: Option<String>,
}

/// The recent worlds, and then the built-in one.
pub(crate) struct WorldList(pub Vec<Choice>);

impl MenuView {
    pub(crate) fn of(world: &WorldView, history: &History, open_tab: Tab) -> Self {
        let locale = &world.locale;
        let tabs = [
            (Tab::Places, "menu-places"),
            (Tab::Worlds, "menu-worlds"),
            (Tab::Settings, "menu-settings"),
            (Tab::Sound, "menu-sound"),
        ];
        let tabs = tabs.into_iter().filter(|&(tab, _)| tab != Tab::Worlds || !world.is_shared());
        let voices = world.snapshot.spaces.iter().flat_map(|space| &space.place.object_defs().voices);
        Self {
            rubric: locale.get(if world.is_shared() { "help-together" } else { "menu-paused" }),
            world_name: world
                .realm()
                .map_or_else(|| locale.get("product"), |realm| world.translated(&realm.atlas.name)),
            open_tab,
            tabs: tabs.map(|(tab, id)| (tab, locale.get(id))).collect(),
            places: PlaceList::of(world),
            worlds: WorldList::of(world, history),
            subtitle_languages: voices.flat_map(|voice| voice.subtitles.keys()).cloned().collect(),
            opening: LoadProgress::of(world),
        }
    }
}

impl PlaceList {
    pub(crate) fn of(world: &WorldView) -> Option<Self> {
        let atlas = &world.realm()?.atlas;
        let visitor = world.visitor()?;
        let locale = &world.locale;
        let here = &visitor.space.id;
        let standing = &*visitor.standing;

        let mut layers = Vec::new();
        for layer in atlas.listed(standing) {
            // A layer that is still loading can be chosen, and the visitor then waits for it.
            let refusal = world.refusal_at(&layer.key).filter(|refusal| refusal.reason != Reason::Loading);
            let note = match &refusal {
                _ if layer.key == *here => Some(locale.get("you-are-here")),
                Some(Refusal { reason: Reason::Requirement, .. }) => Some(locale.get("locked")),
                refusal => refusal.as_ref().map(|refusal| world.why(refusal, &layer.key)),
            };
            let has_failed = refusal.is_some_and(|refusal| refusal.reason == Reason::Failed);
            let ui_action =
                if has_failed { UiAction::Retry } else { UiAction::Travel(Request::Layer(layer.key.clone())) };
            layers.push(Choice { label: world.name_of(&layer.key), note, ui_action: Some(ui_action) });
        }

        let (unlocked, locked): (Vec<_>, Vec<_>) =
            atlas.waypoints_from(here).partition(|(id, _)| atlas.is_unlocked(id, standing));
        let waypoints = unlocked.iter().map(|(id, waypoint)| Choice {
            label: world.translated(waypoint.name.as_ref().unwrap_or(&id.key)),
            note: (id.space != *here).then(|| world.name_of(&id.space)),
            ui_action: Some(UiAction::Travel(Request::Waypoint(id.to_string()))),
        });
        let waypoints_left = (unlocked.is_empty() || !locked.is_empty())
            .then(|| locale.fill("waypoints-left", [("count", locked.len().into())]));
        Some(Self { layers, waypoints: waypoints.collect(), waypoints_left })
    }
}

impl WorldList {
    pub(crate) fn of(world: &WorldView, history: &History) -> Self {
        let recent = history.worlds.iter().filter(|visit| visit.target.url != DEMO).map(|visit| Choice {
            label: visit.name.clone(),
            note: Some(tail(&visit.target.url)),
            ui_action: Some(UiAction::Open(visit.target.clone())),
        });
        let demo = Choice {
            note: Some(world.locale.get("built-in")),
            ..world.choice("menu-demo", UiAction::Open(Target::new(DEMO)))
        };
        Self(recent.chain([demo]).collect())
    }
}

/// The end of a long URL, which is the part that tells it from others.
fn tail(url: &str) -> String {
    const LETTERS: usize = 48;
    url.char_indices().rev().nth(LETTERS).map_or(url.to_owned(), |(start, _)| format!("…{}", &url[start..]))
}
