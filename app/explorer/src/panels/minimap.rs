//! The minimap's state: a floor plan of the visitor's storey, drawn in the background while the map is shown.

use std::sync::Arc;

use enfilade_messages::Result;
use enfilade_messages::id::SpaceKey;
use enfilade_messages::realm::Realm;
use enfilade_messages::settings::Body;
use enfilade_messages::snapshot::VisitorView;
use enfilade_render::Picture;

use crate::Platform;
use crate::background_task::BackgroundTask;
use crate::plan::{self, Page, Plot};

const SIDE_PIXELS: u32 = 768;
/// A climb or descent of this height counts as a change of storey.
const STOREY_METRES: f64 = 1.2;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum MinimapSize {
    #[default]
    Hidden,
    Small,
    Large,
}

#[derive(Default)]
pub(crate) struct Minimap {
    pub size: MinimapSize,
    pub rendered: Option<RenderedPlan>,
    /// What the latest plan was asked for.
    key: Option<PlanKey>,
    drawing: BackgroundTask<Option<RenderedPlan>>,
}

struct PlanKey {
    revision: u32,
    space: SpaceKey,
    /// The height of the visitor's feet, in the space frame.
    level: f64,
}

pub(crate) struct RenderedPlan {
    pub plot: Plot,
    pub page: Page,
    pub ground: Arc<Picture>,
}

impl Minimap {
    pub(crate) fn cycle(&mut self) {
        self.size = match self.size {
            MinimapSize::Hidden => MinimapSize::Small,
            MinimapSize::Small => MinimapSize::Large,
            MinimapSize::Large => MinimapSize::Hidden,
        };
    }

    /// Takes in a finished plan, and starts another if the world, the space or the storey has changed. If the drawing has
    /// failed, the map is hidden, so that it does not fail again in every frame.
    pub(crate) fn follow(
        &mut self,
        platform: &dyn Platform,
        realm: &Arc<Realm>,
        visitor: &VisitorView,
        body: Body,
    ) -> Result<()> {
        if let Some(finished) = self.drawing.finish() {
            self.rendered = finished.inspect_err(|_| self.size = MinimapSize::Hidden)?;
        }
        self.rendered.take_if(|rendered| realm.place(&visitor.space.id) != Some(&rendered.plot.place));
        let feet = visitor.current.pose.position;
        let is_current = self.key.as_ref().is_some_and(|key| {
            let is_on_storey = (feet.y - key.level).abs() < STOREY_METRES || !visitor.current.grounded;
            key.revision == realm.revision && key.space == visitor.space && is_on_storey && self.rendered.is_some()
        });
        if self.size == MinimapSize::Hidden || is_current || self.drawing.is_running() {
            return Ok(());
        }
        self.key = Some(PlanKey { revision: realm.revision, space: visitor.space.clone(), level: feet.y });
        let realm = realm.clone();
        let space_id = visitor.space.id.clone();
        let start = realm.spawn(&space_id).filter(|_| !visitor.current.grounded).map_or(feet, |spawn| spawn.position);
        self.drawing = BackgroundTask::start(platform, move || {
            let plots = [Plot::of(&realm, &space_id, start, body)?];
            let page = Page::around(&plots, SIDE_PIXELS, 24.0);
            let picture = plan::ground(&plots, &page).ok()?;
            let [plot] = plots;
            Some(RenderedPlan { plot, page, ground: picture.into() })
        });
        Ok(())
    }
}
