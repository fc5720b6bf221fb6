//! `WorldView`, which answers questions about the snapshot that is shown, in the user's language.

use std::sync::Arc;

use enfilade_messages::Problem;
use enfilade_messages::definition::{DEMO, Target};
use enfilade_messages::furnishing::VisitorUi;
use enfilade_messages::id::{SpaceId, VisitorId};
use enfilade_messages::place::Place;
use enfilade_messages::realm::Realm;
use enfilade_messages::snapshot::{Opening, Snapshot, VisitorView};

use crate::ME;
use crate::locale::Locale;

pub(crate) struct WorldView {
    pub snapshot: Arc<Snapshot>,
    /// The visitor whose view is shown. It differs from `ME` only in a log.
    pub me: VisitorId,
    pub locale: Locale,
    /// The world that was last asked for, which a retry asks for again.
    pub requested: Target,
    /// The number of the open request whose failure the user has dismissed.
    dismissed: Option<u32>,
    origin: Origin,
}

/// Where the world that is shown comes from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Origin {
    Local,
    Shared,
    Log,
}

impl WorldView {
    pub(crate) fn new(requested: Target, locale: Locale, origin: Origin) -> Self {
        Self { snapshot: Arc::default(), me: ME, locale, requested, dismissed: None, origin }
    }

    /// Hides the failure of the last request to open a world, if it has failed.
    pub(crate) fn dismiss_failure(&mut self) {
        if self.failure().is_some() {
            self.dismissed = Some(self.snapshot.requests);
        }
    }

    /// Why the last world asked for did not open, until that has been dismissed.
    pub(crate) fn failure(&self) -> Option<&Problem> {
        match &self.snapshot.opening {
            Opening::Failed(problem) if self.dismissed != Some(self.snapshot.requests) && !self.is_watching_log() => {
                Some(problem)
            }
            _ => None,
        }
    }

    /// The visitor whose view is shown, once they are in a space.
    pub(crate) fn visitor(&self) -> Option<&VisitorView> {
        self.snapshot.visitor(self.me)
    }

    /// Shows the view of a log's next visitor, or of the first after the last.
    pub(crate) fn watch_next_visitor(&mut self) {
        let later = self.snapshot.visitors.iter().filter(|visitor| visitor.id > self.me);
        self.me = later.chain(&self.snapshot.visitors).next().map_or(self.me, |visitor| visitor.id);
    }

    pub(crate) fn realm(&self) -> Option<&Realm> {
        self.snapshot.realm.as_deref()
    }

    /// The place that the visitor is in.
    pub(crate) fn place(&self) -> Option<&Arc<Place>> {
        self.snapshot.whereabouts(self.me).map(|(_, place)| place)
    }

    /// A layer's name as it is shown to the visitor.
    pub(crate) fn name_of(&self, id: &SpaceId) -> String {
        self.translated(self.realm().map_or(&id.0, |realm| realm.name_of(id)))
    }

    /// Prepares a name from the live world's files for display on one line. Only the built-in world's are translated.
    pub(crate) fn translated(&self, name: &str) -> String {
        self.translated_lines(name).replace('\n', " ")
    }

    /// Prepares text from the live world's files for display, keeping its line breaks.
    pub(crate) fn translated_lines(&self, text: &str) -> String {
        let is_demo = self.realm().is_some_and(|realm| realm.atlas.target.url.split(':').next() == Some(DEMO));
        if is_demo { self.locale.demo_name(text) } else { text.replace(|c: char| c.is_control() && c != '\n', " ") }
    }

    /// The name to show for the world that is being opened.
    pub(crate) fn name_of_next(&self, name: &str) -> String {
        if self.requested.url == DEMO { self.locale.get("menu-demo") } else { name.to_owned() }
    }

    pub(crate) fn is_opening(&self) -> bool {
        matches!(self.snapshot.opening, Opening::Loading { .. })
    }

    pub(crate) fn is_watching_log(&self) -> bool {
        self.origin == Origin::Log
    }

    pub(crate) fn is_shared(&self) -> bool {
        self.origin == Origin::Shared
    }

    pub(crate) fn has_w(&self) -> bool {
        self.place().is_some_and(|place| place.hyperspace.is_some())
    }

    pub(crate) fn visitor_ui(&self) -> Option<&VisitorUi> {
        self.snapshot.visitor_ui(self.me)
    }

    pub(crate) fn is_in_cinematic(&self) -> bool {
        self.visitor_ui().is_some_and(|ui| ui.cinematic.is_some())
    }

    pub(crate) fn is_holding(&self) -> bool {
        self.visitor_ui().and_then(|ui| ui.focus.as_ref()).is_some_and(|focus| focus.is_held())
    }
}
