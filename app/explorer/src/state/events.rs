//! Reacts to what the simulation has done: follows the visitor into new spaces and worlds, and turns events into
//! notices.

use std::sync::Arc;

use enfilade_authoring::pinning_warning;
use enfilade_messages::definition::WaypointId;
use enfilade_messages::event::Event;
use enfilade_messages::passage::{Reason, Refusal};
use enfilade_messages::place::Place;
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::visitor::Look;
use enfilade_messages::{Code, Problem};

use super::Explorer;
use crate::ME;
use crate::camera::{Mount, Rig};
use crate::history::RecentWorld;
use crate::movement::Movement;
use crate::panels::Adjustment;
use crate::view_model::Prompt;

impl Explorer {
    /// Turns the camera as the visitor has been turned, and makes ready for a new space or world.
    pub(super) fn follow_visitor(&mut self) {
        let snapshot = self.world.snapshot.clone();
        let Some((visitor, place)) = snapshot.whereabouts(ME) else { return };
        let before =
            self.camera.seen.replace(visitor.clone()).filter(|seen| seen.space.generation == visitor.space.generation);
        if self.follow_editor(before.as_ref(), visitor) {
            return;
        }
        let Some(before) = before else { return self.enter_world(visitor, place) };
        if before.frames == visitor.frames {
            return;
        }
        self.movement.sent = None;
        self.camera.rig.look.yaw += visitor.turned - before.turned;
        self.camera.rig.slice_turn = visitor.current.pose.slice4.turn;
        if before.arrivals != visitor.arrivals {
            self.camera.rig.look = Look { yaw: visitor.arrival.yaw, pitch: visitor.arrival.pitch };
        }
        if before.fades != visitor.fades {
            self.camera.effects.fade_in();
            self.camera.rig.mount = Mount::Visitor;
            self.movement.auto_walk = None;
        }
        if before.space != visitor.space {
            self.camera.rig.slice_offset = 0.0;
            self.enter_space(visitor, place);
        }
    }

    /// Resets the explorer for a new world. Settings stay, and held keys, the camera and notices do not.
    fn enter_world(&mut self, visitor: &VisitorView, place: &Arc<Place>) {
        self.input.keys.release_all();
        self.camera.rig = Rig::default();
        self.movement = Movement::default();
        self.camera.rig.look = Look { yaw: visitor.arrival.yaw, pitch: visitor.arrival.pitch };
        self.close_menu();
        self.panels.notices.clear();
        self.avatar_loader.clear();
        self.enter_space(visitor, place);
        if self.launch.prefers_orbit {
            self.camera.rig.orbit(place.bulk);
        } else if place.walkable
            && place.splats.is_some()
            && self.panels.scale_question().is_none()
            && visitor.arrival.pitch == 0.0
            && place.bulk.max.y - visitor.arrival.position.y < 2.4
        {
            // A capture that ends just over one's head is best seen looking a little down.
            self.camera.rig.look.pitch = -12.0;
        }
        let is_asked_for =
            place.space_def.layer.splat.as_ref().is_some_and(|splat| splat.reveal_on_enter != Some(false));
        // Someone who is correcting a capture reopens it again and again.
        let is_revealed = is_asked_for && self.settings.graphics.reveal && self.panels.adjustment.is_none();
        self.camera.effects.reveal(is_revealed.then_some(&**place), visitor.arrival.position);
        if let Some(atlas) = self.world.realm().map(|realm| realm.atlas.clone()) {
            self.notify_of(&atlas.notes);
            self.history.record(RecentWorld { name: atlas.name.clone(), target: atlas.target.clone() });
            if let Err(problem) = self.platform.save_recent_worlds(&self.history.worlds) {
                self.panels.notices.push(self.world.problem_prompt_titled("not-saved", &problem));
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
            self.camera.rig.orbit(place.bulk);
        }
    }

    /// The warnings about a place, less those that an open question is about to settle.
    fn warnings_on_entry(&self, visitor: &VisitorView, place: &Place) -> Vec<Problem> {
        let mut warnings = place.notes.clone();
        if self.panels.question().is_some() {
            let settled = [Code::UpInDoubt, Code::ScaleInDoubt, Code::Rescaled, Code::NowhereToStand];
            warnings.retain(|warning| !settled.contains(&warning.code));
        }
        if let Some(realm) = self.world.realm()
            && let Some(layer) = realm.atlas.layer(&visitor.space.id)
        {
            warnings.extend(pinning_warning(&realm.atlas, layer, &place.space_def));
        }
        warnings
    }

    pub(super) fn notify_of(&mut self, notes: &[Problem]) {
        for note in notes {
            self.panels.notices.push(self.world.problem_prompt(note));
        }
    }

    pub(super) fn read_events(&mut self, events: &[Event]) {
        if let Some(report) = &mut self.next_report {
            report.events.extend_from_slice(events);
        }
        for event in events {
            tracing::debug!(?event);
            if let Some(problem) = self.object_problems.on_event(event) {
                self.panels.notices.defer(self.world.problem_prompt(&problem));
            }
            if let Some(notice) = self.notice_of(event.clone()) {
                self.panels.notices.push(notice);
            }
        }
        if self.world.place().is_some() && !self.world.is_opening() {
            self.panels.notices.show_deferred();
        }
    }

    fn notice_of(&self, event: Event) -> Option<Prompt> {
        let atlas = &self.world.realm()?.atlas;
        let here = &self.world.visitor()?.space.id;
        Some(match event {
            Event::VisitorRespawned { .. } | Event::WaypointUnlocked { .. } if self.is_editing() => return None,
            Event::VisitorRespawned { .. } => self.world.notice("respawned"),
            Event::SpaceQuarantined { space } => {
                let title = self.world.locale.fill("quarantined", [("place", self.world.name_of(&space).into())]);
                let report = self.snapshot_source.link()?.report().map(|path| path.display().to_string());
                Prompt {
                    detail: report.map(|path| self.world.locale.fill("report-is-in", [("file", path.into())])),
                    ..Prompt::notice(title)
                }
            }
            Event::ObjectReloaded { url, .. } => {
                let file = url.rsplit(['/', '\\']).next().unwrap_or_default();
                Prompt::notice(self.world.locale.fill("reloaded", [("file", file.into())]))
            }
            Event::WorldRefused { .. } => self.world.notice("already-opening"),
            Event::StoreError { message, .. } => Prompt { detail: Some(message), ..self.world.notice("not-saved") },
            Event::WaypointUnlocked { space, waypoint: key, .. } => {
                let name = atlas.waypoint(&WaypointId { space, key: key.clone() })?.name.as_ref().unwrap_or(&key);
                let title =
                    self.world.locale.fill("waypoint-unlocked", [("waypoint", self.world.translated(name).into())]);
                Prompt { detail: Some(self.world.locale.get("waypoint-hint")), ..Prompt::notice(title) }
            }
            // A prompt already says this for as long as the wait lasts.
            Event::CorridorRefused { reason: Reason::Loading, .. } => return None,
            Event::CorridorRefused { corridor, reason, needs, .. } => {
                let corridor = atlas.corridors.iter().find(|other| other.key == corridor)?;
                self.world.refused(&Refusal { reason, needs }, corridor.way(corridor.from_layer != *here).2)
            }
            Event::TravelRefused { reason, needs, to, .. } => {
                self.world.refused(&Refusal { reason, needs }, to.as_ref().unwrap_or(here))
            }
            _ => return None,
        })
    }
}
