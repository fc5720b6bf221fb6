//! Reacts to what the simulation has done: follows the visitor into new spaces and worlds, and turns events into
//! notices.

use std::sync::Arc;

use enfilade_assets::pinning_warning;
use enfilade_messages::definition::WaypointId;
use enfilade_messages::event::Event;
use enfilade_messages::passage::{Reason, Refusal};
use enfilade_messages::place::Place;
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::visitor::Look;
use enfilade_messages::{Code, Problem};
use glam::DVec4;

use super::Explorer;
use crate::ME;
use crate::history::RecentWorld;
use crate::prompt::Prompt;
use crate::rig::{Mount, Rig};
use crate::ui::Adjustment;

/// The terminal lists every problem with objects. The screen has room for only this many.
const MAX_DEFERRED_NOTICES: usize = 2;

impl Explorer {
    /// Turns the camera as the visitor has been turned, and makes ready for a new space or world.
    pub(super) fn follow_visitor(&mut self) {
        let snapshot = self.snapshot.clone();
        let Some((visitor, place)) = snapshot.whereabouts(ME) else { return };
        let before =
            self.seen.replace(visitor.clone()).filter(|seen| seen.space.generation == visitor.space.generation);
        if self.follow_editor(before.as_ref(), visitor) {
            return;
        }
        let Some(before) = before else { return self.enter_world(visitor, place) };
        if before.frames == visitor.frames {
            return;
        }
        self.sent = None;
        self.rig.look.yaw += visitor.turned - before.turned;
        self.rig.slice_turn = visitor.current.pose.slice4.turn;
        if before.arrivals != visitor.arrivals {
            self.rig.look = Look { yaw: visitor.arrival.yaw, pitch: visitor.arrival.pitch };
        }
        if before.fades != visitor.fades {
            self.effects.fade_in();
            self.rig.mount = Mount::Visitor;
            self.auto_walk = None;
        }
        if before.space != visitor.space {
            self.rig.slice_offset = 0.0;
            self.enter_space(visitor, place);
        }
    }

    /// Resets the explorer for a new world. Settings stay, and held keys, the camera and notices do not.
    fn enter_world(&mut self, visitor: &VisitorView, place: &Arc<Place>) {
        self.keys.release_all();
        self.rig = Rig::default();
        self.velocity = DVec4::ZERO;
        self.sent = None;
        self.rig.look = Look { yaw: visitor.arrival.yaw, pitch: visitor.arrival.pitch };
        self.close_menu();
        self.panels.clear_notices();
        self.avatar_loader.clear();
        self.auto_walk = None;
        self.enter_space(visitor, place);
        if self.launch.prefers_orbit {
            self.rig.orbit(place.bulk);
        } else if place.walkable
            && place.splats.is_some()
            && self.scale_question().is_none()
            && visitor.arrival.pitch == 0.0
            && place.bulk.max.y - visitor.arrival.position.y < 2.4
        {
            // A capture that ends just over one's head is best seen looking a little down.
            self.rig.look.pitch = -12.0;
        }
        let is_asked_for =
            place.space_def.layer.splat.as_ref().is_some_and(|splat| splat.reveal_on_enter != Some(false));
        // Someone who is correcting a capture reopens it again and again.
        let is_revealed = is_asked_for && self.settings.graphics.reveal && self.panels.adjustment.is_none();
        self.effects.reveal(is_revealed.then_some(&**place), visitor.arrival.position);
        if let Some(atlas) = self.realm().map(|realm| realm.atlas.clone()) {
            self.notify_of(&atlas.notes);
            self.history.record(RecentWorld { name: atlas.name.clone(), target: atlas.target.clone() });
            if let Err(problem) = self.platform.save_recent_worlds(&self.history.worlds) {
                self.panels.notify(Prompt { title: self.locale.get("not-saved"), ..self.problem_prompt(&problem) });
            }
        }
        if std::mem::take(&mut self.launch.wants_editor) {
            self.open_editor();
        }
    }

    fn enter_space(&mut self, visitor: &VisitorView, place: &Arc<Place>) {
        self.panels.entered = self.now;
        if let Some(ends) = &mut self.panels.ruler {
            ends.clear();
        }
        self.panels.adjustment = self.panels.adjustment.map(|_| Adjustment::of(place));
        self.panels.question = None;
        if self.panels.mark_visited(&visitor.space) {
            self.ask_about(visitor, place);
            self.notify_of(&self.warnings_on_entry(visitor, place));
        }
        if !place.walkable {
            self.rig.orbit(place.bulk);
        }
    }

    /// The warnings about a place, less those that an open question is about to settle.
    fn warnings_on_entry(&self, visitor: &VisitorView, place: &Place) -> Vec<Problem> {
        let mut warnings = place.notes.clone();
        if self.question().is_some() {
            let settled = [Code::UpInDoubt, Code::ScaleInDoubt, Code::Rescaled, Code::NowhereToStand];
            warnings.retain(|warning| !settled.contains(&warning.code));
        }
        if let Some(realm) = self.realm()
            && let Some(layer) = realm.atlas.layer(&visitor.space.id)
        {
            warnings.extend(pinning_warning(&realm.atlas, layer, &place.space_def));
        }
        warnings
    }

    pub(super) fn notify_of(&mut self, notes: &[Problem]) {
        for note in notes {
            self.panels.notify(self.problem_prompt(note));
        }
    }

    pub(super) fn read_events(&mut self, events: &[Event]) {
        for event in events {
            tracing::debug!(?event);
            let trouble = self.object_problems.on_event(event);
            self.deferred_notices.extend(trouble.map(|problem| self.problem_prompt(&problem)));
            if let Some(notice) = self.notice_of(event.clone()) {
                self.panels.notify(notice);
            }
        }
        self.deferred_notices.truncate(MAX_DEFERRED_NOTICES);
        if self.place().is_some() && !self.is_opening() {
            for notice in self.deferred_notices.drain(..) {
                self.panels.notify(notice);
            }
        }
    }

    fn notice_of(&self, event: Event) -> Option<Prompt> {
        let atlas = &self.realm()?.atlas;
        let here = &self.visitor()?.space.id;
        let say = |id| Prompt::notice(self.locale.get(id));
        Some(match event {
            Event::VisitorRespawned { .. } | Event::WaypointUnlocked { .. } if self.is_editing() => return None,
            Event::VisitorRespawned { .. } => say("respawned"),
            Event::SpaceQuarantined { space } => {
                let title = self.locale.fill("quarantined", [("place", self.name_of(&space).into())]);
                let report = self.snapshot_source.link()?.report().map(|path| path.display().to_string());
                Prompt {
                    detail: report.map(|path| self.locale.fill("report-is-in", [("file", path.into())])),
                    ..Prompt::notice(title)
                }
            }
            Event::ObjectReloaded { url, .. } => {
                let file = url.rsplit(['/', '\\']).next().unwrap_or_default();
                Prompt::notice(self.locale.fill("reloaded", [("file", file.into())]))
            }
            Event::WorldRefused { .. } => say("already-opening"),
            Event::StoreError { message, .. } => Prompt { detail: Some(message), ..say("not-saved") },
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
}
