//! What the visitor is told when something has happened: the notices of events, and the warnings on entering a space.

use enfilade_authoring::pinning_warning;
use enfilade_core::Link;
use enfilade_messages::definition::WaypointId;
use enfilade_messages::event::Event;
use enfilade_messages::id::SpaceId;
use enfilade_messages::passage::{Reason, Refusal};
use enfilade_messages::place::Place;
use enfilade_messages::{Code, Problem};

use super::Prompt;
use crate::world::WorldView;

impl WorldView {
    /// The notice of an event, if it has one. `link` is the runtime that the event has come from.
    pub(crate) fn notice_of(&self, event: Event, link: Option<&Link>, is_editing: bool) -> Option<Prompt> {
        let atlas = &self.realm()?.atlas;
        let here = &self.visitor()?.space.id;
        Some(match event {
            Event::VisitorRespawned { .. } | Event::WaypointUnlocked { .. } if is_editing => return None,
            Event::VisitorRespawned { .. } => self.notice("respawned"),
            Event::SpaceQuarantined { space } => {
                let title = self.locale.fill("quarantined", [("place", self.name_of(&space).into())]);
                let report = link?.report().map(|path| path.display().to_string());
                let detail = report.map(|path| self.locale.fill("report-is-in", [("file", path.into())]));
                Prompt { detail, ..Prompt::notice(title) }
            }
            Event::ObjectReloaded { url, .. } => {
                let file = url.rsplit(['/', '\\']).next().unwrap_or_default();
                Prompt::notice(self.locale.fill("reloaded", [("file", file.into())]))
            }
            Event::WorldRefused { .. } => self.notice("already-opening"),
            Event::StoreError { message, .. } => Prompt { detail: Some(message), ..self.notice("not-saved") },
            Event::WaypointUnlocked { space, waypoint: key, .. } => {
                let name = atlas.waypoint(&WaypointId { space, key: key.clone() })?.name.as_ref().unwrap_or(&key);
                let title = self.locale.fill("waypoint-unlocked", [("waypoint", self.translated(name).into())]);
                Prompt { detail: Some(self.locale.get("waypoint-hint")), ..Prompt::notice(title) }
            }
            // A prompt already says this for as long as the wait lasts.
            Event::CorridorRefused { reason: Reason::Loading, .. } => return None,
            Event::CorridorRefused { corridor, reason, needs, .. } => {
                let corridor = atlas.corridors.iter().find(|other| other.key == corridor)?;
                self.refused(&Refusal { reason, needs }, corridor.way(corridor.from_layer != *here).2)
            }
            Event::TravelRefused { reason, needs, to, .. } => {
                self.refused(&Refusal { reason, needs }, to.as_ref().unwrap_or(here))
            }
            _ => return None,
        })
    }

    /// The warnings about a place, less those that an open question is about to settle.
    pub(crate) fn warnings_on_entry(&self, space: &SpaceId, place: &Place, has_question: bool) -> Vec<Problem> {
        let mut warnings = place.notes.clone();
        if has_question {
            let settled = [Code::UpInDoubt, Code::ScaleInDoubt, Code::Rescaled, Code::NowhereToStand];
            warnings.retain(|warning| !settled.contains(&warning.code));
        }
        if let Some(realm) = self.realm()
            && let Some(layer) = realm.atlas.layer(space)
        {
            warnings.extend(pinning_warning(&realm.atlas, layer, &place.space_def));
        }
        warnings
    }
}
