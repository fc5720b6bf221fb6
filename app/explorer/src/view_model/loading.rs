//! The loading screen, and the progress of a world that is being prepared behind the live one.

use enfilade_messages::event::Stage;
use enfilade_messages::realm::Progress;
use enfilade_messages::snapshot::Opening;

use crate::locale::Locale;
use crate::panels::Panels;
use crate::skin::Loading;
use crate::world::WorldView;

pub(crate) enum LoadingView {
    /// There is no world to see yet.
    Screen(Loading),
    /// Another world is loading behind the live one.
    Banner(LoadProgress),
}

/// How far a world's load has got.
pub(crate) struct LoadProgress {
    pub name: String,
    pub fraction: f32,
    /// The current stage and the fraction, both as text.
    pub stage: [String; 2],
}

impl LoadProgress {
    /// The progress of the world that is being opened, if one is.
    pub(crate) fn of(world: &WorldView) -> Option<Self> {
        let Opening::Loading { name, progress } = &world.snapshot.opening else { return None };
        Some(Self {
            name: world.name_of_next(name),
            fraction: progress.fraction,
            stage: describe(&world.locale, *progress),
        })
    }
}

impl LoadingView {
    pub(crate) fn of(world: &WorldView, panels: &Panels) -> Option<Self> {
        if panels.menu.is_some() || world.failure().is_some() {
            return None;
        }
        let progress = LoadProgress::of(world);
        if world.place().is_some() {
            return progress.map(Self::Banner);
        }
        let product = world.locale.get("product");
        Some(Self::Screen(match progress {
            Some(LoadProgress { name, fraction, stage }) => Loading { product, name, fraction, stage: Some(stage) },
            None => Loading { product, name: String::new(), fraction: 0.0, stage: None },
        }))
    }
}

fn describe(locale: &Locale, Progress { fraction, stage, .. }: Progress) -> [String; 2] {
    let doing = match stage {
        Stage::Decode => "stage-decode",
        Stage::Level => "stage-level",
        Stage::Colliders => "stage-colliders",
        Stage::Warmup => "stage-warmup",
        Stage::Ready => "stage-ready",
        _ => "stage-fetch",
    };
    [locale.get(doing), locale.fill("percent", [("percent", (100.0 * fraction).round().into())])]
}
