//! Reacts to what the simulation has done: follows the visitor into new spaces and worlds, and turns events into
//! notices.

use std::sync::Arc;

use enfilade_messages::event::Event;
use enfilade_messages::place::Place;
use enfilade_messages::snapshot::VisitorView;
use enfilade_messages::visitor::Look;

use super::Explorer;
use crate::camera::{Rig, first_look};
use crate::history::RecentWorld;
use crate::movement::Movement;
use crate::{HAS_TOOLS, ME};

impl Explorer {
    /// Turns the camera as the visitor has been turned, and makes ready for a new space or world.
    pub(super) fn follow_visitor(&mut self) {
        let snapshot = self.world.snapshot.clone();
        let Some((visitor, place)) = snapshot.whereabouts(ME) else { return };
        let before =
            self.camera.seen.replace(visitor.clone()).filter(|seen| seen.space.generation == visitor.space.generation);
        if HAS_TOOLS && self.follow_editor(before.as_ref(), visitor) {
            return;
        }
        let Some(before) = before else { return self.enter_world(visitor, place) };
        if before.frames == visitor.frames {
            return;
        }
        self.movement.sent = None;
        self.camera.follow(&before, visitor);
        if before.fades != visitor.fades {
            self.movement.auto_walk = None;
        }
        if before.space != visitor.space {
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
        } else if self.panels.scale_question().is_none() {
            self.camera.rig.look = first_look(place, visitor.arrival);
        }
        let is_asked_for =
            place.space_def.layer.splat.as_ref().is_some_and(|splat| splat.reveal_on_enter != Some(false));
        // Someone who is correcting a capture reopens it again and again.
        let is_revealed = is_asked_for && self.settings.graphics.reveal && self.panels.adjustment.is_none();
        self.camera.effects.reveal(is_revealed.then_some(&**place), visitor.arrival.position);
        if let Some(atlas) = self.world.realm().map(|realm| realm.atlas.clone()) {
            self.panels.notices.push_problems(&self.world, &atlas.notes);
            self.history.record(RecentWorld { name: atlas.name.clone(), target: atlas.target.clone() });
            if let Err(problem) = self.platform.save_recent_worlds(&self.history.worlds) {
                self.panels.notices.push(self.world.problem_prompt_titled("not-saved", &problem));
            }
        }
        if HAS_TOOLS && std::mem::take(&mut self.launch.wants_editor) {
            self.open_editor();
        }
    }

    fn enter_space(&mut self, visitor: &VisitorView, place: &Arc<Place>) {
        if self.panels.enter_space(&visitor.space, place, self.now) {
            self.ask_about(visitor, place);
            let warnings = self.world.warnings_on_entry(&visitor.space.id, place, self.panels.question().is_some());
            self.panels.notices.push_problems(&self.world, &warnings);
        }
        if !place.walkable {
            self.camera.rig.orbit(place.bulk);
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
            if let Some(notice) = self.world.notice_of(event.clone(), self.snapshot_source.link(), self.is_editing()) {
                self.panels.notices.push(notice);
            }
        }
        if self.world.place().is_some() && !self.world.is_opening() {
            self.panels.notices.show_deferred();
        }
    }
}
