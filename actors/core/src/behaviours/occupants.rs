//! Updates each visitor in a space for one tick: the sensors that they are in, their actions, and which object they are
//! aiming at. This sends components the resulting cues, and cleans up after visitors who have left.

use std::collections::BTreeSet;

use enfilade_messages::event::Event;
use enfilade_messages::furnishing::{Act, Focus, ObjectId};
use enfilade_messages::hyper::{Ray, Region};
use enfilade_messages::id::VisitorId;
use enfilade_messages::protocol::{ComponentSlot, Occupant, OccupantState, Phase, VisitorAction};
use glam::DVec4;

use super::Scene;
use super::sensor::{bounds_in_space, local_bounds};
use crate::component::Cue;

/// The most visitors that are remembered after leaving, so that a timed cinematic or dialogue is not played to them
/// again.
const MAX_REMEMBERED: usize = 4096;
/// How far a tracked hand may be from the eye.
const MAX_HAND_METRES: f32 = 1.5;

impl Scene<'_> {
    /// Ends all that was going on for visitors who have left the space since the last tick.
    pub(super) fn remove_departed_visitors(&mut self) {
        let gone =
            self.checkpoint.visits.iter().filter(|(id, visit)| visit.since.is_some() && self.occupant(**id).is_none());
        for visitor in Vec::from_iter(gone.map(|(id, _)| *id)) {
            self.update_sensors(visitor, BTreeSet::new());
            self.close_window(visitor, None);
            self.release_prop(visitor, false);
            self.end_story(visitor);
            self.checkpoint.scene_state.visitor_uis.remove(&visitor);
            // Only the record of which timecodes have fired outlasts a visit.
            let timed = std::mem::take(&mut self.visit_mut(visitor).timed);
            self.checkpoint.visits.remove(&visitor);
            if timed != OccupantState::default().timed && self.checkpoint.visits.len() < MAX_REMEMBERED {
                self.visit_mut(visitor).timed = timed;
            }
        }
    }

    /// Runs each visitor's part of the tick, in order of id.
    pub(super) fn update_occupants(&mut self) {
        let volumes = self.component_set.volumes(self.object_defs, &self.checkpoint.scene_state, self.now());
        let volumes = Vec::from_iter(volumes.filter(|(slot, _)| self.phase(*slot) == Phase::Running));
        for Occupant { visitor, pose, actions, .. } in self.occupants {
            let visitor = *visitor;
            let tick = self.tick();
            if self.checkpoint.visits.get(&visitor).is_none_or(|visit| visit.since.is_none()) {
                self.visit_mut(visitor).since = Some(tick);
                // This creates the visitor's entry, which the code below indexes.
                self.visitor_ui_mut(visitor);
            }
            let inside = volumes
                .iter()
                .filter(|(_, volume)| volume.overlaps_body(pose.point(), self.collision_world.body.height));
            self.update_sensors(visitor, inside.map(|(slot, _)| *slot).collect());
            // The ledger repeats an action until `done` shows that it has been applied.
            for (number, action) in actions {
                if *number > self.checkpoint.visits[&visitor].done {
                    self.visit_mut(visitor).done = *number;
                    self.apply_action(visitor, action);
                }
            }
            self.advance_story(visitor);
            let focus = self.focus(visitor);
            let ui = &self.checkpoint.scene_state.visitor_uis[&visitor];
            // The UI state is shared with the last checkpoint, so it is copied and written only when it changes.
            if ui.focus != focus || ui.caption.as_ref().is_some_and(|caption| caption.until <= tick) {
                self.visitor_ui_mut(visitor).focus = focus;
                self.visitor_ui_mut(visitor).caption.take_if(|caption| caption.until <= tick);
            }
        }
    }

    /// Records which sensors a visitor is `inside`. Cues go to each component whose sensor they entered or left, and
    /// events are emitted once for each object.
    fn update_sensors(&mut self, visitor: VisitorId, inside: BTreeSet<ComponentSlot>) {
        if self.checkpoint.visits[&visitor].inside == inside {
            return;
        }
        let before = std::mem::replace(&mut self.visit_mut(visitor).inside, inside.clone());
        let objects_before = BTreeSet::from_iter(before.iter().map(|(id, _)| *id));
        let objects_now = BTreeSet::from_iter(inside.iter().map(|(id, _)| *id));
        for &slot in before.difference(&inside) {
            if self.checkpoint.visits[&visitor].asker == Some(slot) {
                self.answer(visitor, None);
            }
            self.cue(slot, Cue::Leave(visitor));
        }
        for &id in objects_before.difference(&objects_now) {
            let (space, object) = self.event_names(id);
            self.out.emit(Event::ObjectLeave { visitor, space, object });
        }
        for &id in objects_now.difference(&objects_before) {
            let (space, object) = self.event_names(id);
            self.out.emit(Event::ObjectEnter { visitor, space, object });
        }
        for &slot in inside.difference(&before) {
            self.cue(slot, Cue::Enter(visitor));
        }
    }

    fn apply_action(&mut self, visitor: VisitorId, action: &VisitorAction) {
        let visit = self.checkpoint.visits[&visitor].clone();
        let ui = &self.checkpoint.scene_state.visitor_uis[&visitor];
        // A window with only a link has one choice, which is to open the link.
        let choices = ui.window.as_ref().map_or(0, |window| window.choices.len().max(window.link.iter().len()));
        match *action {
            // If the cinematic does not exist, the corridor is only a fade. `enfilade check` warns of that.
            VisitorAction::Watch(ref cinematic) => _ = self.show(visitor, cinematic),
            VisitorAction::Act(Act::Interact) => self.interact(visitor),
            VisitorAction::Act(Act::Drop) => self.release_prop(visitor, false),
            VisitorAction::Act(Act::Answer(choice)) if (choice as usize) < choices => {
                self.answer(visitor, Some(choice))
            }
            VisitorAction::Act(Act::Dismiss) => self.answer(visitor, None),
            VisitorAction::Act(Act::Skip) => self.skip(visitor),
            VisitorAction::Act(Act::Press(digit @ 0..=9)) => {
                for &slot in &visit.inside {
                    self.cue(slot, Cue::Press(visitor, digit));
                }
            }
            VisitorAction::Act(Act::Reach(hand)) => {
                self.visit_mut(visitor).hand =
                    hand.filter(|hand| hand.length().is_finite()).map(|hand| hand.clamp_length_max(MAX_HAND_METRES));
            }
            VisitorAction::Act(_) => {}
        }
    }

    /// Closes a visitor's window, and tells the component that opened it what they chose.
    fn answer(&mut self, visitor: VisitorId, choice: Option<u32>) {
        if let Some(asker) = self.close_window(visitor, choice) {
            self.cue(asker, Cue::Answer(visitor, choice));
        }
    }

    /// Throws the prop that a visitor is holding, or else cues the usable components of the object in their focus.
    fn interact(&mut self, visitor: VisitorId) {
        let Some(Focus { object: id, .. }) = self.focus(visitor) else {
            return self.out.emit(Event::ObjectRefused { visitor, space: self.space.clone() });
        };
        let (space, object) = self.event_names(id);
        self.out.emit(Event::ObjectInteract { visitor, space, object });
        if self.held_by(visitor).is_some() {
            return self.release_prop(visitor, true);
        }
        let slots = Vec::from_iter(self.usable_components(visitor).map(|(slot, _)| slot).filter(|slot| slot.0 == id));
        for slot in slots {
            self.cue(slot, Cue::Interact(visitor));
        }
    }

    /// The components that a visitor could interact with, each with its verb.
    fn usable_components(&self, visitor: VisitorId) -> impl Iterator<Item = (ComponentSlot, &str)> {
        self.checkpoint.visits[&visitor].inside.iter().filter_map(move |&slot @ (id, _)| {
            let state = self.checkpoint.component_states.get(&slot).filter(|state| state.phase == Phase::Running)?;
            let verb = state.verb.as_ref().or(self.component_set.instance(slot)?.verb.as_ref())?;
            let is_taken = self.checkpoint.scene_state.props.get(&id).is_some_and(|prop| prop.holder.is_some());
            let is_usable = !verb.is_empty() && !is_taken && self.object_state(id).is_visible;
            (is_usable && !self.is_behind_wall(id, self.eye(visitor)?)).then_some((slot, verb.as_str()))
        })
    }

    /// Whether colliders hide both the centre and the top of an object from `eye`.
    ///
    /// An object with no surface is never hidden, since it may mark something in the capture. Nor is one whose centre
    /// is inside a collider, which may be its own or a showcase.
    fn is_behind_wall(&self, id: ObjectId, eye: DVec4) -> bool {
        const TOLERANCE_METRES: f64 = 0.02;
        let scene_state = &self.checkpoint.scene_state;
        let object = self.object_lookup().get(id);
        let physics = self.collision_world.physics_backend();
        let region @ Region { centre, half_size } = bounds_in_space(scene_state, id, object, self.now());
        let is_hidden = |point: DVec4| {
            let Some(ray) = Ray::towards(eye, point) else { return false };
            // The ray stops just short of the object's box.
            let reach = region.entry(&ray).map_or(eye.distance(point), |(entry, _)| entry) - TOLERANCE_METRES;
            reach > 0.0 && physics.cast_ray(ray, reach).is_some()
        };
        let is_inside_collider =
            || physics.cast_ray(Ray { from: centre, way: DVec4::Y }, TOLERANCE_METRES) == Some(0.0);
        local_bounds(scene_state, object).is_some()
            && is_hidden(centre)
            && is_hidden(centre + DVec4::Y * half_size.y)
            && !is_inside_collider()
    }

    /// The object that a visitor would interact with. That is the prop that they hold; or else the nearest usable
    /// object that they aim at; or else the usable object at the smallest angle from their aim.
    fn focus(&self, visitor: VisitorId) -> Option<Focus> {
        // The lowest score wins. A hit scores from -1 to 0 by its distance, and a miss from 0 to 2 by its angle.
        let aim_score = |id: ObjectId| {
            let eye = self.eye(visitor)?;
            let region = bounds_in_space(&self.checkpoint.scene_state, id, self.object_lookup().get(id), self.now());
            let aim = self.hand(visitor).and_then(|hand| Ray::towards(eye, hand)).or_else(|| self.gaze(visitor))?;
            let hit = region.entry(&aim).map(|(entry, _)| -(1.0 + entry).recip());
            Some(hit.unwrap_or(1.0 - aim.way.dot((region.centre - eye).normalize_or_zero())))
        };
        let (object, verb) = self.held_by(visitor).map(|held| (held, Focus::HELD_VERB)).or_else(|| {
            let ranked = self.usable_components(visitor).filter_map(|((id, _), verb)| Some((aim_score(id)?, id, verb)));
            ranked.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, id, verb)| (id, verb))
        })?;
        Some(Focus { object, verb: verb.to_owned(), label: self.object_lookup().get(object).object.label.clone() })
    }
}
