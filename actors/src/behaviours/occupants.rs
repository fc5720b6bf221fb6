//! Each visitor's part in a tick: the sensors that they are in, the object in their focus, and what they have done.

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

/// How many of those who have left are remembered, so that a timed cinematic is not played to them again.
const MAX_REMEMBERED: usize = 4096;
/// How far a hand may be from the eye, in metres.
const MAX_HAND_METRES: f32 = 1.5;

impl Scene<'_> {
    pub(super) fn remove_departed_visitors(&mut self) {
        let gone =
            self.checkpoint.visits.iter().filter(|(id, visit)| visit.since.is_some() && self.occupant(**id).is_none());
        for visitor in Vec::from_iter(gone.map(|(id, _)| *id)) {
            self.update_sensors(visitor, BTreeSet::new());
            self.close_window(visitor, None);
            self.release_prop(visitor, false);
            self.end_story(visitor);
            self.checkpoint.scene_state.visitor_uis.remove(&visitor);
            let timed = std::mem::take(&mut self.visit_mut(visitor).timed);
            self.checkpoint.visits.remove(&visitor);
            if timed != OccupantState::default().timed && self.checkpoint.visits.len() < MAX_REMEMBERED {
                self.visit_mut(visitor).timed = timed;
            }
        }
    }

    pub(super) fn update_occupants(&mut self) {
        let volumes = self.component_set.volumes(self.object_defs, &self.checkpoint.scene_state, self.now());
        let volumes = Vec::from_iter(volumes.filter(|(slot, _)| self.phase(*slot) == Phase::Running));
        for Occupant { visitor, pose, actions, .. } in self.occupants {
            let visitor = *visitor;
            let tick = self.tick();
            if self.checkpoint.visits.get(&visitor).is_none_or(|visit| visit.since.is_none()) {
                self.visit_mut(visitor).since = Some(tick);
                self.visitor_ui_mut(visitor);
            }
            let inside = volumes
                .iter()
                .filter(|(_, volume)| volume.overlaps_body(pose.point(), self.collision_world.body.height));
            self.update_sensors(visitor, inside.map(|(slot, _)| *slot).collect());
            for (number, action) in actions {
                if *number > self.checkpoint.visits[&visitor].done {
                    self.visit_mut(visitor).done = *number;
                    self.apply_action(visitor, action);
                }
            }
            self.advance_story(visitor);
            let focus = self.focus(visitor);
            let shown = &self.checkpoint.scene_state.visitor_uis[&visitor];
            if shown.focus != focus || shown.caption.as_ref().is_some_and(|caption| caption.until <= tick) {
                self.visitor_ui_mut(visitor).focus = focus;
                self.visitor_ui_mut(visitor).caption.take_if(|caption| caption.until <= tick);
            }
        }
    }

    /// Notes which sensors a visitor is in now.
    fn update_sensors(&mut self, visitor: VisitorId, now: BTreeSet<ComponentSlot>) {
        if self.checkpoint.visits[&visitor].inside == now {
            return;
        }
        let before = std::mem::replace(&mut self.visit_mut(visitor).inside, now.clone());
        let [were, are] = [&before, &now].map(|slots| BTreeSet::from_iter(slots.iter().map(|(id, _)| *id)));
        for &slot in before.difference(&now) {
            if self.checkpoint.visits[&visitor].asker == Some(slot) {
                self.answer(visitor, None);
            }
            self.cue(slot, Cue::Leave(visitor));
        }
        for &id in were.difference(&are) {
            let (space, object) = self.event_names(id);
            self.out.emit(Event::ObjectLeave { visitor, space, object });
        }
        for &id in are.difference(&were) {
            let (space, object) = self.event_names(id);
            self.out.emit(Event::ObjectEnter { visitor, space, object });
        }
        now.difference(&before).for_each(|&slot| self.cue(slot, Cue::Enter(visitor)));
    }

    fn apply_action(&mut self, visitor: VisitorId, action: &VisitorAction) {
        let visit = self.checkpoint.visits[&visitor].clone();
        let shown = &self.checkpoint.scene_state.visitor_uis[&visitor];
        let choices = shown.window.as_ref().map_or(0, |window| window.choices.len().max(window.link.iter().len()));
        match *action {
            // An audit has warned of one that there is not, and the corridor is then only a fade.
            VisitorAction::Watch(ref cinematic) => _ = self.show(visitor, cinematic),
            VisitorAction::Act(Act::Interact) => self.interact(visitor),
            VisitorAction::Act(Act::Drop) => self.release_prop(visitor, false),
            VisitorAction::Act(Act::Answer(choice)) if (choice as usize) < choices => {
                self.answer(visitor, Some(choice))
            }
            VisitorAction::Act(Act::Dismiss) => self.answer(visitor, None),
            VisitorAction::Act(Act::Skip) => self.skip(visitor),
            VisitorAction::Act(Act::Press(digit @ 0..=9)) => {
                visit.inside.iter().for_each(|&slot| self.cue(slot, Cue::Press(visitor, digit)))
            }
            VisitorAction::Act(Act::Reach(hand)) => {
                self.visit_mut(visitor).hand =
                    hand.filter(|hand| hand.length().is_finite()).map(|hand| hand.clamp_length_max(MAX_HAND_METRES));
            }
            VisitorAction::Act(_) => {}
        }
    }

    fn answer(&mut self, visitor: VisitorId, choice: Option<u32>) {
        if let Some(asker) = self.close_window(visitor, choice) {
            self.cue(asker, Cue::Answer(visitor, choice));
        }
    }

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
        slots.into_iter().for_each(|slot| self.cue(slot, Cue::Interact(visitor)));
    }

    /// The components that a visitor could interact with, each with its verb.
    fn usable_components(&self, visitor: VisitorId) -> impl Iterator<Item = (ComponentSlot, &str)> {
        self.checkpoint.visits[&visitor].inside.iter().filter_map(move |&slot @ (id, _)| {
            let component_state = self
                .checkpoint
                .component_states
                .get(&slot)
                .filter(|component_state| component_state.phase == Phase::Running)?;
            let verb = component_state.verb.as_ref().or(self.component_set.instance(slot)?.verb.as_ref())?;
            let is_taken = self.checkpoint.scene_state.props.get(&id).is_some_and(|prop| prop.holder.is_some());
            let is_usable = !verb.is_empty() && !is_taken && self.object_state(id).is_visible;
            (is_usable && !self.is_behind_wall(id, self.eye(visitor)?)).then_some((slot, verb.as_str()))
        })
    }

    /// Whether colliders hide both the middle and the top of an object. A marker may stand for something captured, and
    /// an object may be in a showcase or have a collider of its own, so none of those counts as hidden.
    fn is_behind_wall(&self, id: ObjectId, eye: DVec4) -> bool {
        const LEEWAY: f64 = 0.02;
        let scene_state = &self.checkpoint.scene_state;
        let object = self.object_lookup().get(id);
        let physics_backend = self.collision_world.physics_backend();
        let region @ Region { centre, half_size } = bounds_in_space(scene_state, id, object, self.now());
        let obstacle = |point: DVec4| {
            let ray = Ray::towards(eye, point)?;
            let reach = region.entry(&ray).map_or(eye.distance(point), |(entry, _)| entry) - LEEWAY;
            physics_backend.cast_ray(ray, Some(reach).filter(|&reach| reach > 0.0)?)
        };
        let is_encased = || physics_backend.cast_ray(Ray { from: centre, way: DVec4::Y }, LEEWAY) == Some(0.0);
        local_bounds(scene_state, object).is_some()
            && obstacle(centre).and_then(|_| obstacle(centre + DVec4::Y * half_size.y)).is_some()
            && !is_encased()
    }

    /// What they hold; or else, of all within reach, the first that they aim at, or the one that they miss by least.
    fn focus(&self, visitor: VisitorId) -> Option<Focus> {
        let miss = |id: ObjectId| {
            let eye = self.eye(visitor)?;
            let region = bounds_in_space(&self.checkpoint.scene_state, id, self.object_lookup().get(id), self.now());
            let aim = self.hand(visitor).and_then(|hand| Ray::towards(eye, hand)).or_else(|| self.gaze(visitor))?;
            let hit = region.entry(&aim).map(|(entry, _)| -(1.0 + entry).recip());
            Some(hit.unwrap_or(1.0 - aim.way.dot((region.centre - eye).normalize_or_zero())))
        };
        let (object, verb) = self.held_by(visitor).map(|held| (held, "throw")).or_else(|| {
            let ranked = self.usable_components(visitor).filter_map(|((id, _), verb)| Some((miss(id)?, id, verb)));
            ranked.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, id, verb)| (id, verb))
        })?;
        Some(Focus { object, verb: verb.to_owned(), label: self.object_lookup().get(object).object.label.clone() })
    }
}
