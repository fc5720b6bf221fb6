//! Keeps a plan of the visitor's storey, while one is wanted.

use std::sync::Arc;

use egui::ColorImage;
use enfilade_messages::realm::Realm;
use enfilade_messages::settings::Body;
use enfilade_messages::snapshot::VisitorView;

use super::background_task::BackgroundTask;
use crate::plan::{self, Page, Plot};

const SIDE: u32 = 768;
/// Going this far up or down, in metres, is going to another storey.
const STOREY: f64 = 1.2;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Size {
    #[default]
    Hidden,
    Small,
    Large,
}

#[derive(Default)]
pub(super) struct Minimap {
    pub size: Size,
    pub chart: Option<Chart>,
    /// What was last asked for: the world, its revision, the space and the height.
    subject: Option<(u32, enfilade_messages::id::SpaceKey, f64)>,
    drawing: BackgroundTask<Option<Chart>>,
}

pub(super) struct Chart {
    pub plot: Plot,
    pub page: Page,
    pub ground: Arc<ColorImage>,
}

impl Minimap {
    pub(super) fn cycle(&mut self) {
        self.size = match self.size {
            Size::Hidden => Size::Small,
            Size::Small => Size::Large,
            Size::Large => Size::Hidden,
        };
    }

    pub(super) fn follow(&mut self, realm: &Arc<Realm>, visitor: &VisitorView, body: Body) {
        self.chart = self.drawing.finish().unwrap_or_else(|| self.chart.take());
        self.chart.take_if(|chart| realm.place(&visitor.space.id) != Some(&chart.plot.place));
        let feet = visitor.current.pose.position;
        let is_current = self.subject.as_ref().is_some_and(|(revision, space, level)| {
            let is_on_storey = (feet.y - level).abs() < STOREY || !visitor.current.grounded;
            (*revision, space) == (realm.revision, &visitor.space) && is_on_storey && self.chart.is_some()
        });
        if self.size == Size::Hidden || is_current || self.drawing.is_running() {
            return;
        }
        self.subject = Some((realm.revision, visitor.space.clone(), feet.y));
        let realm = realm.clone();
        let key = visitor.space.id.clone();
        let start = realm.spawn(&key).filter(|_| !visitor.current.grounded).map_or(feet, |spawn| spawn.position);
        self.drawing = BackgroundTask::start(move || {
            let plots = [Plot::of(&realm, &key, start, body)?];
            let page = Page::around(&plots, SIDE, 24.0);
            let picture = plan::ground(&plots, &page).ok()?;
            let [plot] = plots;
            let size = picture.size.to_array().map(|side| side as usize);
            Some(Chart { plot, page, ground: ColorImage::from_rgb(size, picture.pixels.as_flattened()).into() })
        });
    }
}
