//! Keeps a plan of the visitor's storey, while one is wanted.

use std::sync::Arc;

use egui::ColorImage;
use enfilade_messages::realm::Realm;
use enfilade_messages::settings::Body;
use enfilade_messages::snapshot::VisitorView;

use super::background_task::BackgroundTask;
use crate::plan::{self, Page, Plot};

const SIDE_PIXELS: u32 = 768;
/// Going this far up or down, in metres, is going to another storey.
const STOREY_METRES: f64 = 1.2;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum MinimapSize {
    #[default]
    Hidden,
    Small,
    Large,
}

#[derive(Default)]
pub(super) struct Minimap {
    pub size: MinimapSize,
    pub rendered: Option<RenderedPlan>,
    /// What was last asked for: the world, its revision, the space and the height.
    key: Option<(u32, enfilade_messages::id::SpaceKey, f64)>,
    drawing: BackgroundTask<Option<RenderedPlan>>,
}

pub(super) struct RenderedPlan {
    pub plot: Plot,
    pub page: Page,
    pub ground: Arc<ColorImage>,
}

impl Minimap {
    pub(super) fn cycle(&mut self) {
        self.size = match self.size {
            MinimapSize::Hidden => MinimapSize::Small,
            MinimapSize::Small => MinimapSize::Large,
            MinimapSize::Large => MinimapSize::Hidden,
        };
    }

    pub(super) fn follow(&mut self, realm: &Arc<Realm>, visitor: &VisitorView, body: Body) {
        self.rendered = self.drawing.finish().unwrap_or_else(|| self.rendered.take());
        self.rendered.take_if(|rendered| realm.place(&visitor.space.id) != Some(&rendered.plot.place));
        let feet = visitor.current.pose.position;
        let is_current = self.key.as_ref().is_some_and(|(revision, space, level)| {
            let is_on_storey = (feet.y - level).abs() < STOREY_METRES || !visitor.current.grounded;
            (*revision, space) == (realm.revision, &visitor.space) && is_on_storey && self.rendered.is_some()
        });
        if self.size == MinimapSize::Hidden || is_current || self.drawing.is_running() {
            return;
        }
        self.key = Some((realm.revision, visitor.space.clone(), feet.y));
        let realm = realm.clone();
        let space_id = visitor.space.id.clone();
        let start = realm.spawn(&space_id).filter(|_| !visitor.current.grounded).map_or(feet, |spawn| spawn.position);
        self.drawing = BackgroundTask::start(move || {
            let plots = [Plot::of(&realm, &space_id, start, body)?];
            let page = Page::around(&plots, SIDE_PIXELS, 24.0);
            let picture = plan::ground(&plots, &page).ok()?;
            let [plot] = plots;
            let size = picture.size.to_array().map(|side| side as usize);
            Some(RenderedPlan { plot, page, ground: ColorImage::from_rgb(size, picture.pixels.as_flattened()).into() })
        });
    }
}
